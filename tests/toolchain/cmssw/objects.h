// Stand-ins for CMSSW's Level-1 objects, with its names. Each has only the accessors that its class has there.
#pragma once
#include <map>
#include <string>
#include <vector>

template <class Object> struct BXVector {
    std::vector<Object> crossings[3];

    int getFirstBX() const { return -1; }
    int getLastBX() const { return 1; }
    auto begin(int bx) const { return crossings[bx + 1].begin(); }
    auto end(int bx) const { return crossings[bx + 1].end(); }
};

#define READS(accessor) int accessor() const { return stored.at(#accessor); }

namespace l1t {

struct L1Candidate {
    std::map<std::string, int> stored;
    READS(hwPt) READS(hwEta) READS(hwPhi) READS(hwQual) READS(hwIso)
};
struct EGamma : L1Candidate {};
struct Tau : L1Candidate {};
struct Jet : L1Candidate {};
struct Muon : L1Candidate {
    READS(hwEtaAtVtx) READS(hwPhiAtVtx) READS(hwCharge) READS(hwChargeValid)
    READS(tfMuonIndex) READS(hwPtUnconstrained) READS(hwDXY)
};
struct MuonShower : L1Candidate {
    READS(isOneNominalInTime) READS(isOneTightInTime) READS(isTwoLooseDiffSectorsInTime)
};
struct EtSum : L1Candidate {
    enum EtSumType {
        kTotalEt = 0, kTotalHt = 1, kMissingEt = 2, kMissingHt = 3, kMissingEtHF = 8, kMinBiasHFP0 = 11, kMinBiasHFM0 = 12,
        kMinBiasHFP1 = 13, kMinBiasHFM1 = 14, kTotalEtEm = 16, kMissingHtHF = 20, kTowerCount = 21
    };
    EtSumType getType() const { return EtSumType(stored.at("type")); }
};

using EGammaBxCollection = BXVector<EGamma>;
using TauBxCollection = BXVector<Tau>;
using JetBxCollection = BXVector<Jet>;
using MuonBxCollection = BXVector<Muon>;
using MuonShowerBxCollection = BXVector<MuonShower>;
using EtSumBxCollection = BXVector<EtSum>;

} // namespace l1t
