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
  - fmt=12.2.0
  - libopenblas=0.3
  - mypy=2.3.0
  - ninja=1.13.2
  - ruff=0.16.9
  - shellcheck=0.11.0
