# The 19 slots of the ADC2021 data set, with room for 8 TeV.
collections:
  met:
    sum: true
    fields:
      pt: &pt {width: 14, step: 0.5}
      eta: {width: 0, step: 1}
      phi: &phi {width: 8, bins: 256, signed: true}
  electron:
    slots: 4
    fields: &object {pt: *pt, eta: {width: 8, step: 0.0435, signed: true}, phi: *phi}
  muon: {slots: 4, fields: *object}
  jet: {slots: 10, fields: *object}
  tau: {slots: 0, fields: *object}
