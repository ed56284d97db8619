// Everything that a user of ndops needs. Authors of ops also include <ndops/op.hpp>.
#pragma once

#include <ndops/cpu.hpp>
#include <ndops/dlpack.hpp>
#include <ndops/error.hpp>
#include <ndops/graph.hpp>
#include <ndops/io.hpp>
#include <ndops/ndarray.hpp>
#include <ndops/operators.hpp>
#include <ndops/ops/copy.hpp>
#include <ndops/ops/create.hpp>
#include <ndops/ops/diagonal.hpp>
#include <ndops/ops/elementwise.hpp>
#include <ndops/ops/group.hpp>
#include <ndops/ops/index.hpp>
#include <ndops/ops/join.hpp>
#include <ndops/ops/linalg.hpp>
#include <ndops/ops/normalize.hpp>
#include <ndops/ops/random.hpp>
#include <ndops/ops/reduce.hpp>
#include <ndops/ops/scan.hpp>
#include <ndops/ops/search.hpp>
#include <ndops/ops/sort.hpp>
#include <ndops/ops/view.hpp>
#include <ndops/registry.hpp>
#include <ndops/shorthand.hpp>
#include <ndops/trace.hpp>
