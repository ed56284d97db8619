// The snippets of docs/interop.md.
#include <unistd.h>

#include <iostream>
#include <ndops/ndops.hpp>

namespace nd = ndops;

int main() try {
  std::vector<float> pixels{5, 0, 3, 0, 4, 0};
  const nd::ShapeInfo every_other({3}, {2});  // a shape, and strides
  const nd::NDArray x = nd::NDArray::wrap(pixels.data(), every_other, nd::DType::float32, nd::Context::cpu());
  nd::sort(x, {}, {.out = {x}});
  std::cout << "first: " << pixels[0] << '\n';  // first: 3

  DLManagedTensorVersioned* tensor = nd::to_dlpack(x, nd::Context::cpu());
  const nd::NDArray same_memory = nd::from_dlpack(tensor);

  ArrowSchema schema;
  ArrowArray batch;
  nd::to_arrow({{"pixel", x}, {"rank", nd::argsort(x)}}, &schema, &batch);
  const nd::NamedArrays table = nd::from_arrow(&schema, &batch);
  std::cout << table["rank"] << '\n';  // [0 1 2]

  const auto path = std::filesystem::temp_directory_path() / ("ndops-example-" + std::to_string(getpid()));
  nd::save_safetensors(path, {{"x", x}, {"order", nd::argsort(x)}});
  const nd::NamedArrays arrays = nd::load_safetensors(path, {.names = {"x"}});
  std::cout << arrays.at("x") << '\n';  // [3. 4. 5.]
  std::filesystem::remove(path);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
