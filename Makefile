JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
RELEASES ?= 25 26 27 28 29

.PHONY: all configure install deb demo test test-releases sanitize lint fuzz soak bench clean
.NOTPARALLEL:

all: configure
	cmake --build build -j $(JOBS)

configure:
	scripts/install-packages build
	cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release $(CMAKE_FLAGS)

install: all
	cmake --install build --prefix $(PREFIX)

deb: all
	scripts/install-packages deb
	cd build && cpack

demo: all
	scripts/install-packages demo
	scripts/demo

test: all
	scripts/install-packages test
	cmake --build build -j $(JOBS) --target tests
	ctest --test-dir build -j $(JOBS) --output-on-failure
	test/live/run

# The tests of the shim, with one binary against each OTP release.
test-releases: all
	set -e; for release in $(RELEASES); do \
	  erl=$$(scripts/install-otp $$release); echo "OTP $$release"; \
	  TARGET_ERL=$$erl test/live/run attach_tests selection_tests calc_tests otp_tests across_tests filter_tests \
	    fault_tests overload_tests neighbour_tests; \
	done

sanitize:
	cmake -S . -B build-sanitize -G Ninja -DMONITOR_CNODE_SANITIZE=ON $(CMAKE_FLAGS)
	cmake --build build-sanitize -j $(JOBS) --target unit_tests session_tests recording_tests
	build-sanitize/unit_tests --gtest_brief=1
	build-sanitize/session_tests --gtest_brief=1
	build-sanitize/recording_tests --gtest_brief=1

lint: all
	scripts/install-packages lint
	scripts/dialyze
	scripts/lint

fuzz:
	scripts/install-packages build fuzz
	test/fuzz/run

# The live tests at their full counts and durations, then 20 minutes under load.
soak: all
	FULL=1 test/live/run
	test/live/run soak

bench: all
	cmake --build build -j $(JOBS) --target engine_bench
	test/bench/run

clean:
	rm -rf build build-* erlang_shim/_build
