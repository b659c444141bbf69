#!/bin/sh
# Runs the tests of `--cluster`, on Ballista's own scheduler and executors. Arguments choose other tests.
#
# It needs cmake and a C++ compiler, for the executor's allocator, and SeaweedFS's `weed` on the path for the test of S3.
set -eu
cd "$(dirname "$0")/.."
# That allocator asks for an older cmake than version 4 agrees to imitate.
export CMAKE_POLICY_VERSION_MINIMUM=3.5
cargo build --locked --features cluster-servers -p wavelake -p ballista-scheduler -p ballista-executor \
    --bin wavelake --bin ballista-scheduler --bin ballista-executor
cargo test --locked --features cluster-servers --test suite -- "${@:-cluster::}"
