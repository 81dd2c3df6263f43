// A stand-in for a CMSSW module. An input line is `CLASS ACCESSOR VALUE ...`, or `end` after each event.
// It prints the adapter's codes; with a library, also the outputs; and with AXOL1TL, that condition's score.
#include <iostream>
#include <sstream>

#include "cmssw.h"
#ifdef AXOL1TL
#include "ap_fixed.h"
#endif

template <class Object> void add(BXVector<Object> &objects, const l1t::L1Candidate &read) {
    objects.crossings[1].push_back({read});
    // The crossing before has an object too, which nothing may read.
    objects.crossings[0].resize(1);
}

int main(int count, char **arguments) {
    std::shared_ptr<hls4mlEmulator::Model> model;
    if (count > 1) model = hls4mlEmulator::ModelLoader(arguments[1]).load_model();
    while (std::cin) {
        l1t::MuonBxCollection muons;
        l1t::EGammaBxCollection egammas;
        l1t::TauBxCollection taus;
        l1t::JetBxCollection jets;
        l1t::EtSumBxCollection sums;
        l1t::MuonShowerBxCollection showers;
        for (std::string line, kind, accessor; std::getline(std::cin, line) && line != "end";) {
            std::istringstream words(line);
            l1t::L1Candidate read;
            for (words >> kind; words >> accessor;) words >> read.stored[accessor];
            if (kind == "Muon") add(muons, read);
            if (kind == "EGamma") add(egammas, read);
            if (kind == "Tau") add(taus, read);
            if (kind == "Jet") add(jets, read);
            if (kind == "EtSum") add(sums, read);
            if (kind == "MuonShower") add(showers, read);
        }
        if (!std::cin) break;
        const auto codes = head_trigger_cmssw::input_codes(COLLECTIONS, 0);
        for (int code : codes) std::cout << code << " ";
        if (model) for (long long output : head_trigger_cmssw::outputs(*model, COLLECTIONS, 0)) std::cout << output << " ";
#ifdef AXOL1TL
        ap_fixed<18, 13> input[57];
        for (int index = 0; index < 57; index++) input[index] = codes[index] * (index % 3 ? 1 : 0.5);
        std::pair<ap_fixed<18, 14, AP_RND_CONV, AP_SAT>, ap_ufixed<18, 14>> result;
        model->prepare_input(input);
        model->predict();
        model->read_result(&result);
        std::cout << long(result.second.to_float() * 16);
#endif
        std::cout << "\n";
    }
}
