// What CMS software expects of an emulator. The order of the virtual functions is part of it.
#ifndef QTRIGGER_INTERFACE_H_
#define QTRIGGER_INTERFACE_H_

#include <any>

namespace hls4mlEmulator {

class Model {
  public:
    virtual void prepare_input(std::any input) = 0;
    virtual void predict() = 0;
    virtual void read_result(std::any result) = 0;
    virtual ~Model() {}
};

} // namespace hls4mlEmulator

#endif
