"""The processes of each sample, and the fitted numbers of the generator.

Masses, widths and the background's shares are the published ones. The rest is fitted to the multiplicities, leading-pT
spectra and feature moments of ADC2021 (Govorkova et al., Sci. Data 9:118). The fitted numbers are effective ones: they
absorb what is not modelled, and are no measurements.
"""

from enum import IntEnum
from typing import NamedTuple


class Channel(IntEnum):
    W = 0
    Z = 1
    QCD = 2
    TOP_PAIR = 3
    FOUR_LEPTONS = 4
    HIGGS = 5
    HIGGS_WITH_W = 6
    HIGGS_WITH_TOPS = 7
    TOP_TO_CHARGED_HIGGS = 8
    CHARGED_HIGGS_PAIR = 9
    LEPTOQUARK_PAIR = 10


class Process(NamedTuple):
    """One way to make a sample's events. A pair of `_gev` and `_power` is the scale and the tail of a spectrum."""

    channel: Channel
    share: float  # of the sample, after the lepton filter
    recoil_gev: float  # pT of the produced system; in QCD, of the lepton
    recoil_power: float
    emissions: float  # mean number of further jets, of any pT, in a typical event
    emission_growth: float  # the power of log pT with which that number grows
    radiation_gev: float  # range of pT that a system at rest can radiate
    electron_isolation: float  # probability that a hard electron is isolated
    lepton_as_jet: float  # probability that a hard lepton is also listed as a jet
    met_noise_gev: float  # on each axis
    mass_gev: float = 0.0
    width_gev: float = 0.0
    momentum_gev: float = 0.0  # momentum within a pair; in QCD, pT of the hadrons beside the lepton
    momentum_power: float = 0.0
    heavy_jet_leptons: float = 0.0  # probability that a soft b jet holds a lepton


class Surroundings(NamedTuple):
    """The detector and the pile-up, which all samples share."""

    electron_efficiency: float
    muon_efficiency: float
    turn_on_gev: float  # the pT at which leptons reach half of that efficiency
    fake_leptons: float  # probability that a soft light jet holds a lepton
    lepton_partners: float  # probability that a fake or soft lepton brings another
    soft_leptons: float  # probability of a lepton from pile-up
    soft_lepton_gev: float


SURROUNDINGS = Surroundings(
    electron_efficiency=0.914,
    muon_efficiency=0.97,
    turn_on_gev=3.0,
    fake_leptons=0.0163,
    lepton_partners=0.0298,
    soft_leptons=0.112,
    soft_lepton_gev=1.33,
)

# fmt: off
PROCESSES = {
    "background": (
        Process(
            Channel.W, share=0.592, mass_gev=80.4, width_gev=2.1,
            recoil_gev=5.97, recoil_power=3.49,
            emissions=1.51, emission_growth=2.57, radiation_gev=0.4,
            electron_isolation=1, lepton_as_jet=0.027, met_noise_gev=19.7,
        ),
        Process(
            Channel.QCD, share=0.338,
            recoil_gev=4.55, recoil_power=5.39, momentum_gev=6.98, momentum_power=3.02,
            emissions=1.28, emission_growth=1.91, radiation_gev=9.3,
            electron_isolation=1, lepton_as_jet=0.065, heavy_jet_leptons=0.53, met_noise_gev=16.8,
        ),
        Process(
            Channel.Z, share=0.067, mass_gev=91.2, width_gev=2.5,
            recoil_gev=5.97, recoil_power=3.49,
            emissions=1.51, emission_growth=2.57, radiation_gev=0.4,
            electron_isolation=0.967, lepton_as_jet=0.027, met_noise_gev=19.7,
        ),
        Process(
            Channel.TOP_PAIR, share=0.003,
            recoil_gev=20, recoil_power=4, momentum_gev=65, momentum_power=6,
            emissions=1.5, emission_growth=2, radiation_gev=50,
            electron_isolation=0.9, lepton_as_jet=0.03, heavy_jet_leptons=0.4, met_noise_gev=25,
        ),
    ),
    "a4l": (
        Process(
            Channel.FOUR_LEPTONS, share=1, mass_gev=50,
            recoil_gev=6.82, recoil_power=2.62,
            emissions=1.55, emission_growth=0.629, radiation_gev=0.8,
            electron_isolation=0.928, lepton_as_jet=0.717, met_noise_gev=19.3,
        ),
    ),
    "h0": (
        Process(
            Channel.HIGGS, share=0.502, mass_gev=60,
            recoil_gev=9.54, recoil_power=3.23,
            emissions=1.43, emission_growth=1.55, radiation_gev=9.4,
            electron_isolation=0.964, lepton_as_jet=0.084, met_noise_gev=16.7,
        ),
        Process(
            Channel.HIGGS_WITH_W, share=0.403, mass_gev=60,
            recoil_gev=8, recoil_power=3.2, momentum_gev=26.7, momentum_power=9.34,
            emissions=1.76, emission_growth=1.5, radiation_gev=15,
            electron_isolation=0.946, lepton_as_jet=0.1, met_noise_gev=20.6,
        ),
        Process(
            Channel.HIGGS_WITH_TOPS, share=0.095, mass_gev=60,
            recoil_gev=13.5, recoil_power=4, momentum_gev=57.7, momentum_power=7.33,
            emissions=1.24, emission_growth=1.5, radiation_gev=40,
            electron_isolation=0.953, lepton_as_jet=0.1, heavy_jet_leptons=0.861, met_noise_gev=53.6,
        ),
    ),
    "hch": (
        Process(
            Channel.TOP_TO_CHARGED_HIGGS, share=0.507, mass_gev=60,
            recoil_gev=3.1, recoil_power=4.05, momentum_gev=58.5, momentum_power=7.78,
            emissions=2.61, emission_growth=0.596, radiation_gev=12.5,
            electron_isolation=0.98, lepton_as_jet=0.012, heavy_jet_leptons=0.81, met_noise_gev=49,
        ),
        Process(
            Channel.CHARGED_HIGGS_PAIR, share=0.493, mass_gev=60,
            recoil_gev=29.7, recoil_power=3.54, momentum_gev=37, momentum_power=5.82,
            emissions=2.97, emission_growth=1, radiation_gev=20,
            electron_isolation=0.989, lepton_as_jet=0.02, met_noise_gev=20.8,
        ),
    ),
    "lq": (
        Process(
            Channel.LEPTOQUARK_PAIR, share=1, mass_gev=80,
            recoil_gev=6.02, recoil_power=2.56, momentum_gev=32.3, momentum_power=12,
            emissions=2.84, emission_growth=0.774, radiation_gev=0.8,
            electron_isolation=0.985, lepton_as_jet=0.005, heavy_jet_leptons=0.48, met_noise_gev=17.9,
        ),
    ),
}
# fmt: on
