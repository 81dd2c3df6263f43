Backend: Vitis
ClockPeriod: 4.99
ClockUncertainty: 27%
HLSConfig:
  LayerName:
    codes:
      Precision: {result: 'fixed<8,8>'}
    compare:
      Precision: {fire: 'ufixed<1,1>', result: 'ufixed<1,1>', score: 'ufixed<23,23>'}
    encoding_1:
      Precision: {result: 'fixed<8,8>'}
    input_2:
      Precision: {result: 'fixed<8,4>'}
    q_activation_1_4:
      Precision: {result: 'ufixed<6,2,RND_CONV,SAT>'}
    q_dense_1_5:
      Precision: {accum: 'fixed<12,4>', bias: 'fixed<2,-6>', result: 'fixed<12,4>',
        weight: 'fixed<5,1>'}
    q_dense_3:
      Precision: {accum: 'fixed<13,5>', bias: 'fixed<2,-6>', result: 'fixed<13,5>',
        weight: 'fixed<5,1>'}
    the_score_6:
      Precision: {result: 'ufixed<22,6>'}
    the_score_7:
      Precision: {accum: 'ufixed<23,7>', bias: 'fixed<2,-14>', result: 'ufixed<23,7>',
        weight: 'fixed<2,2>'}
    thresholds:
      Precision: {result: 'ufixed<24,24>'}
  Model: {PipelineInterval: 1, PipelineStyle: pipeline, Precision: 'fixed<18,8>',
    ReuseFactor: 1, Strategy: Latency}
IOType: io_parallel
InputShapes:
  codes: [3]
  thresholds: [5]
OutputDir: .
OutputShapes:
  fire: [5]
  score: [1]
Part: xcvu13p-flga2577-2-e
ProjectName: qkeras_trigger
Stamp: e683a2b6
WriterConfig: {Namespace: null, TBOutputStream: both, WriteEmulationConstants: 
    false, WriteTar: false, WriteWeightsTxt: false}
