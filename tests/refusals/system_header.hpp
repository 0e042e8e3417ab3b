// It stands for a library's header that is found through -isystem.
#pragma once
#pragma clang system_header

extern "C" void library_set(double value);
extern "C" double library_get();
