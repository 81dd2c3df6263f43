Backend: Vitis
ClockPeriod: 4.158
ClockUncertainty: 27%
HLSConfig:
  LayerName:
    angles_11:
      Precision: {result: 'fixed<8,0>'}
    codes:
      Precision: {result: 'fixed<15,15>'}
    compare:
      Precision: {fire: 'ufixed<1,1>', result: 'ufixed<1,1>', score: 'ufixed<14,14>'}
    embedding1_7:
      Precision: {accum: 'fixed<17,10>', bias: 'fixed<7,0>', result: 'fixed<17,10>',
        weight: 'fixed<5,1>'}
    embedding1_8:
      Precision: {result: 'ufixed<10,4,RND,SAT>'}
    embedding2_10:
      Precision: {result: 'fixed<8,4,RND,SAT>'}
    embedding2_9:
      Precision: {accum: 'fixed<15,6>', bias: 'fixed<8,-1>', result: 'fixed<15,6>',
        weight: 'fixed<5,2>'}
    encoding_1:
      Precision: {result: 'fixed<9,0>'}
    encoding_2:
      Precision: {result: 'fixed<11,8,RND,SAT>'}
    encoding_3:
      Precision: {result: 'ufixed<14,14>'}
    encoding_4:
      Precision: {result: 'ufixed<4,4>'}
    encoding_5:
      Precision: {result: 'ufixed<10,7>'}
    encoding_6:
      Precision: {result: 'fixed<11,8>'}
    products1_15:
      Precision: {result: 'fixed<15,1>'}
    products1_16:
      Precision: {result: 'fixed<11,4,RND,SAT>'}
    products1_17:
      Precision: {result: 'ufixed<14,0>'}
    score_18:
      Precision: {result: 'fixed<24,2>'}
    score_19:
      Precision: {result: 'ufixed<14,0,RND,SAT>'}
    sines_12:
      Precision: {result: 'fixed<9,1>'}
    sines_13:
      Precision: {result: 'fixed<14,1>'}
    sines_14:
      Precision: {result: 'fixed<15,2>'}
    thresholds:
      Precision: {result: 'ufixed<15,15>'}
  Model: {PipelineInterval: 1, PipelineStyle: pipeline, Precision: 'fixed<18,8>',
    ReuseFactor: 1, Strategy: Latency}
IOType: io_parallel
InputShapes:
  codes: [57]
  thresholds: [4]
OutputDir: .
OutputShapes:
  fire: [4]
  score: [1]
Part: xcvu9p-flga2104-2L-e
ProjectName: qae_embedded_trigger
Stamp: 520444cd
WriterConfig: {Namespace: null, TBOutputStream: both, WriteEmulationConstants: 
    false, WriteTar: false, WriteWeightsTxt: false}
