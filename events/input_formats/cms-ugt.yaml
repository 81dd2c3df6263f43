# All the objects and sums that the CMS Global Trigger gets in proton collisions, as its integers.
order: hardware
collections:
  muon:
    slots: 8
    fields:
      pt: {width: 9, step: 0.5, from_one: true}
      eta: {width: 9, step: 0.010875, signed: true}
      phi: {width: 10, bins: 576}
      quality: {width: 4}
      isolation: {width: 2}
      charge_sign: {width: 1}
      charge_valid: {width: 1}
      index: {width: 7}
      raw_phi: {width: 10, bins: 576}
      unconstrained_pt: {width: 8, from_one: true}
      impact_parameter: {width: 2}
  electron:
    slots: 12
    fields: &calorimeter
      pt: {width: 9, step: 0.5}
      eta: &eta {width: 8, step: 0.0435, signed: true}
      phi: &phi {width: 8, bins: 144}
      isolation: {width: 2}
  tau: {slots: 12, fields: *calorimeter}
  jet:
    slots: 12
    fields: {pt: {width: 11, step: 0.5}, eta: *eta, phi: *phi, displaced: {width: 1}}
  met: &missing
    sum: true
    fields: {pt: {width: 12, step: 0.5}, phi: *phi}
  mht: *missing
  met_hf: *missing
  mht_hf: *missing
scalars:
  sum_et: &energy {width: 12, step: 0.5, energy: true}
  ht: *energy
  ecal_et: *energy
  tower_count: {width: 13}
  min_bias_plus0: {width: 4}
  min_bias_minus0: {width: 4}
  min_bias_plus1: {width: 4}
  min_bias_minus1: {width: 4}
  muon_shower0: {width: 1}
  muon_shower1: {width: 1}
  muon_shower2: {width: 1}
