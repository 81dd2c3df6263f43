// A stand-in for hls4mlEmulatorExtras. Like its older loaders, this one closes the library when it ends.
#pragma once
#include <any>
#include <dlfcn.h>
#include <memory>
#include <stdexcept>
#include <string>

namespace hls4mlEmulator {

struct Model {
    virtual void prepare_input(std::any) = 0;
    virtual void predict() = 0;
    virtual void read_result(std::any) = 0;
    virtual ~Model() = default;
};

struct ModelLoader {
    std::string name;
    void *handle = nullptr;

    explicit ModelLoader(const std::string &name) : name(name) {}
    ~ModelLoader() { if (handle) dlclose(handle); }

    std::shared_ptr<Model> load_model() {
        if (!(handle = dlopen((name + ".so").c_str(), RTLD_LAZY | RTLD_LOCAL))) throw std::runtime_error(dlerror());
        return {((Model * (*)()) dlsym(handle, "create_model"))(), (void (*)(Model *))dlsym(handle, "destroy_model")};
    }
};

} // namespace hls4mlEmulator
