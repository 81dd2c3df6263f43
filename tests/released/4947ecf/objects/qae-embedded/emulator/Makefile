# Builds the library again, for instance with the compiler of a CMS software release.
CXX = g++
qae-embedded.so: model.cpp interface.h exports.map
	$(CXX) -std=c++17 -O1 -w -s -shared -fPIC -fvisibility=hidden -fno-gnu-unique -Wl,--version-script=exports.map -I../hls/firmware -I../hls/firmware/ap_types model.cpp -o $@
