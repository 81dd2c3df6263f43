# What hls4ml's build_prj.tcl does for `qtrigger synth`: the self-checking C simulation, then synthesis.
array set opt {reset 1 csim 1 synth 1 cosim 0 validation 0 export 0 vsynth 0 fifo_opt 0}
