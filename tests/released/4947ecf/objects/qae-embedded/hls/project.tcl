variable project_name
set project_name "qae_embedded_trigger"
variable backend
set backend "vitis"
variable part
set part "xcvu9p-flga2104-2L-e"
variable clock_period
set clock_period 4.158
variable clock_uncertainty
set clock_uncertainty 27%
variable version
set version "1.0.0"
variable maximum_size
set maximum_size 4096
