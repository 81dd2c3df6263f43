"""Every fitted number of the generator.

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
    TAU_PAIR = 5
    TOP_TO_CHARGED_HIGGS = 6
    LEPTOQUARK_PAIR = 7


class Process(NamedTuple):
    channel: Channel
    share: float  # of the sample, after the lepton filter
    mass_gev: float
    width_gev: float
    recoil_gev: float  # scale and tail of the produced system's pT; in QCD, of the lepton's
    recoil_power: float
    momentum_gev: float  # scale and tail of the momentum within a pair; in QCD, of the hadrons beside the lepton
    momentum_power: float
    radiation_gev: float  # the hardest emission from a system at rest
    emission_rate: float  # emissions for each squared logarithm of the available pT range
    isolation: float  # chance that a hard lepton is isolated
    lepton_as_jet: float  # chance that a hard lepton is also listed as a jet
    heavy_jet_leptons: float  # chance that a soft b jet holds a lepton
    met_noise_gev: float  # on each axis


class Surroundings(NamedTuple):
    """The detector and the pile-up, which all samples share."""

    barrel_efficiency: float  # for electrons
    endcap_efficiency: float
    muon_efficiency: float
    fake_leptons: float  # chance that a soft light jet holds a lepton
    soft_leptons: float  # chance of a lepton from pile-up
    soft_lepton_gev: float
    pile_up_jets: float  # mean number
    pile_up_jet_gev: float


SURROUNDINGS = Surroundings(0.92, 0.8, 0.97, 0.04, 0.02, 3.0, 0.15, 5.0)

PROCESSES = {
    "background": (
        Process(Channel.W, 0.592, 80.4, 2.1, 5.0, 2.5, 0, 0, 10, 0.08, 1, 0.05, 0, 16),
        Process(Channel.QCD, 0.338, 0, 0, 4.5, 4.5, 10, 4, 10, 0.15, 1, 0.05, 0.1, 16),
        Process(Channel.Z, 0.067, 91.2, 2.5, 5.0, 2.5, 0, 0, 10, 0.08, 0.9, 0.05, 0, 16),
        Process(Channel.TOP_PAIR, 0.003, 0, 0, 25, 4, 80, 8, 50, 0.1, 0.9, 0.05, 0.4, 20),
    ),
    "a4l": (Process(Channel.FOUR_LEPTONS, 1, 50, 0, 10, 3, 0, 0, 20, 0.1, 0.9, 0.8, 0, 17),),
    "h0": (
        Process(Channel.TAU_PAIR, 0.8, 60, 0, 12, 3, 0, 0, 20, 0.1, 0.9, 0.2, 0, 18),
        Process(Channel.TAU_PAIR, 0.2, 60, 0, 40, 6, 0, 0, 200, 0.4, 0.9, 0.2, 0, 30),
    ),
    "hch": (Process(Channel.TOP_TO_CHARGED_HIGGS, 1, 60, 0, 25, 4, 80, 8, 30, 0.05, 0.9, 0.05, 0.5, 22),),
    "lq": (Process(Channel.LEPTOQUARK_PAIR, 1, 80, 0, 15, 4, 35, 6, 30, 0.1, 0.9, 0.1, 0.4, 20),),
}
