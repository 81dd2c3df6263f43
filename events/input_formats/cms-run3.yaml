# The same 19 slots as the Global Trigger's integers, which is what AXOL1TL reads.
order: hardware
collections:
  met:
    sum: true
    fields:
      pt: {width: 12, step: 0.5}
      eta: {width: 0, step: 1}
      phi: &phi {width: 8, bins: 144}
  electron:
    slots: 4
    fields: &calorimeter {pt: {width: 9, step: 0.5}, eta: &eta {width: 8, step: 0.0435, signed: true}, phi: *phi}
  muon:
    slots: 4
    fields:
      pt: {width: 9, step: 0.5, from_one: true}
      eta: {width: 9, step: 0.010875, signed: true}
      phi: {width: 10, bins: 576}
  jet:
    slots: 10
    fields: {pt: {width: 11, step: 0.5}, eta: *eta, phi: *phi}
  tau: {slots: 0, fields: *calorimeter}
