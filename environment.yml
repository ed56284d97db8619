# What ./dev installs into .deps/. The compilers come from the system.
channels:
  - conda-forge
dependencies:
  - catch2=3.16.0
  - ccache=4.14
  - clang-22=22.1.0  # for the headers that clang-tidy needs
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - cli11=2.7.2
  - cmake=4.4.4
  - compiler-rt=22.1.0  # libFuzzer
  - dlpack=1.3
  - fmt=12.2.0
  - libhwy=1.4.0
  - libopenblas=0.3
  - miniz=3.1.1
  - llvm-openmp=22.1.0  # for the builds with sanitizers, which are clang's
  - _openmp_mutex=*=*_gnu  # which leaves libgomp to g++
  - mypy=2.3.0
  - ninja=1.13.2
  - nlohmann_json=3.12.0
  - numpy=2.4
  - pkg-config=0.29.2
  - pytest=9
  - ruff=0.16.9
  - safetensors=0.8.0
  - shellcheck=0.11.0
