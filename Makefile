JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: all configure
all: configure
	cmake --build build -j $(JOBS)

configure:
	cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release $(CMAKE_FLAGS)
