input_rate: 1000000.0
budget: 150000.0
triggers:
  anomaly: ../objects/qae-embedded
seeds:
  TripleLepton:
    cut: count(lepton) >= 3
    prescale: 1.0
  DoubleJet:
    cut: count(jet[abs(eta) < 2.5 and pt >= threshold]) >= 2
    threshold: 33.0
    rate: 60000.0
    prescale: 2.0
  MuonNearJet:
    cut: delta_r(muon, jet) < 1.5 and met > 20
    tune: false
    prescale: 5.0
  AnomalyLoose:
    trigger: anomaly
    rate: 80000.0
    threshold: 506
    program_hash: 
      520444cdfc4c3d43c714c55e17dc15fba25c59a3e4f00bb78fbf5d02fea72595
    prescale: 1.0
  AnomalyWithMuon:
    cut: pt(muon) >= 10
    trigger: anomaly
    tune: false
    threshold: 906
    program_hash: 
      520444cdfc4c3d43c714c55e17dc15fba25c59a3e4f00bb78fbf5d02fea72595
    prescale: 1.0
