#pragma once

#include <string>

#include "objective.hpp"

/// Reads a Gaussian mixture instance in ADBench's format. Unlike the workload's make_data it trusts nothing:
/// it throws a std::runtime_error that names the line and the fault.
Data read_adbench_file(const std::string& path);
