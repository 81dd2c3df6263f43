# A small Level-1 menu with an anomaly trigger in it. `make menu` tunes it; docs/menus.md describes every key.
input_rate: 1MHz            # Only an illustration, for the synthetic, lepton-filtered events. For zero bias: bunches: 2748
budget: 20kHz

triggers:
  anomaly: ../out/qae-wide  # From this file's folder.

seeds:
  SingleMuon:
    cut: pt(muon[abs(eta) < 2.1]) >= threshold
    threshold: 80
    rate: 6kHz
  SingleElectron:
    cut: pt(electron) >= threshold
    threshold: 80
    rate: 6kHz
  DoubleLepton:
    cut: count(lepton[pt >= threshold]) >= 2
    threshold: 45
  TripleLepton: count(lepton) >= 3
  DoubleJetMass:
    cut: mass(jet[pt >= 40]) >= threshold
    threshold: 900
    tune: {step: 10}
  HT:
    cut: sum(jet[abs(eta) < 2.5 and pt >= 30]) >= threshold
    threshold: 400
    tune: {min: 200, step: 5}
  LeptonAndMET:
    cut: pt(lepton) >= 25 and met >= threshold
    threshold: 110
  ZCandidate:
    cut: 80 < mass(muon) < 100 and not met > 40
    prescale: 20
    tune: {prescales: [5, 10, 20, 50]}
  Anomaly:
    trigger: anomaly        # At its stored threshold, until it is tuned.
    pure_rate: 2kHz

signal_weights: {a4l: 2}    # Any other signal counts 1.
