// A spectrogram of a rising tone, and the loudest frequency at each moment.
#include <iostream>
#include <ndops/ndops.hpp>
#include <numbers>

namespace nd = ndops;

int main() try {
  // One second at 8 kHz, in which the pitch rises from 500 Hz to 2,500.
  const double rate = 8000, turn = 2 * std::numbers::pi;
  const nd::NDArray time = nd::arange(8000) / rate;
  const nd::NDArray signal = nd::sin(turn * (500 + 1000 * time) * time);

  const int size = 256;
  const nd::NDArray hann = 0.5 - 0.5 * nd::cos(turn * nd::arange(size) / size);
  const nd::NDArray frames = nd::windows(signal, {.size = size, .step = size / 2});
  const nd::NDArray decibels = 20 * nd::log10(nd::abs(nd::rfft(frames * hann)) + 1e-9);

  const nd::NDArray loudest = decibels.argmax(-1) * (rate / size);
  std::cout << "frames and frequencies: " << decibels.shape() << '\n';
  std::cout << "loudest in Hz: " << loudest[nd::Range{.step = 15}] << '\n';
} catch (const nd::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
