// Image classification with timm/resnet18.a1_in1k.
#pragma once

#include <ndops/ndops.hpp>

namespace nd = ndops;

class ResNet18 {
 public:
  explicit ResNet18(nd::NamedArrays weights) : weights_(std::move(weights)) {
    fold("conv1", "bn1");
    for (int i = 0; i < kBlocks; ++i) {
      const std::string block = block_name(i);
      fold(block + "conv1", block + "bn1");
      fold(block + "conv2", block + "bn2");
      if (halves(i)) fold(block + "downsample.0", block + "downsample.1");
    }
  }

  /// `pixels` is [images, 3, height, width], normalised as ImageNet's are. The result is [images, 1000].
  nd::NDArray logits(const nd::NDArray& pixels) const {
    nd::NDArray x = nd::relu(nd::max_pool2d(conv(pixels, "conv1", 2), {.window = {3}, .strides = {2}, .padding = {1}}));
    for (int i = 0; i < kBlocks; ++i) {
      const std::string block = block_name(i);
      const nd::NDArray y = conv(nd::relu(conv(x, block + "conv1", halves(i) ? 2 : 1)), block + "conv2", 1);
      x = nd::fuse([&] { return nd::relu(y + (halves(i) ? conv(x, block + "downsample.0", 2) : x)); })();
    }
    return nd::linear(x.mean({2, 3}), weights_["fc.weight"], weights_["fc.bias"]);
  }

 private:
  static constexpr int kBlocks = 8;

  static std::string block_name(int i) {
    return "layer" + std::to_string(i / 2 + 1) + "." + std::to_string(i % 2) + ".";
  }
  static bool halves(int block) { return block > 0 && block % 2 == 0; }

  /// At inference a batch norm is a scale and a shift, which the convolution before it can take on.
  void fold(const std::string& conv, const std::string& norm) {
    const nd::NDArray scale = weights_[norm + ".weight"] * nd::rsqrt(weights_[norm + ".running_var"] + 1e-5);
    weights_[conv + ".weight"] = weights_[conv + ".weight"] * scale.reshape({-1, 1, 1, 1});
    weights_[conv + ".bias"] = weights_[norm + ".bias"] - weights_[norm + ".running_mean"] * scale;
  }

  nd::NDArray conv(const nd::NDArray& x, const std::string& name, std::int64_t stride) const {
    const nd::NDArray& weight = weights_[name + ".weight"];
    return nd::conv2d(x, weight, weights_[name + ".bias"], {.strides = {stride}, .padding = {weight.extent(2) / 2}});
  }

  nd::NamedArrays weights_;
};
