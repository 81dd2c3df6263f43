input_rate: 1MHz
budget: 150kHz
triggers: {anomaly: objects/qae-embedded}
prescales: {table: prescales.csv, column: high}
seeds:
  TripleLepton: count(lepton) >= 3
  DoubleJet: {cut: "count(jet[abs(eta) < 2.5 and pt >= threshold]) >= 2", threshold: 40, rate: 60kHz}
  MuonNearJet: {cut: "delta_r(muon, jet) < 1.5 and met > 20", tune: false}
  AnomalyLoose: {trigger: anomaly, working_point: Loose, rate: 80kHz}
  AnomalyWithMuon: {trigger: anomaly, working_point: Tight, cut: "pt(muon) >= 10", tune: false}
