// The ndops program: runs one op on files, and reads the registry.
#include <ndops/c_api.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "src/cli/commands.hpp"

namespace cli = ndops::cli;

int main(int argc, char** argv) try {
  CLI::App app("Runs ndops's array ops on .npy, .npz and safetensors files.", "ndops");
  app.set_version_flag("--version", ndops_version());
  app.require_subcommand(1);

  cli::RunRequest request;
  CLI::App* run = app.add_subcommand("run", "Run one op")->callback([&] { cli::run(request); });
  run->add_option("op", request.op, "The op's name")->required();
  run->add_option(
      "arguments", request.arguments,
      "Inputs as FILE, FILE:ARRAY, - for the standard input, a number or none; and attributes such as k=5 or axes=0,2");
  run->add_option("--device", request.device, "cpu, cuda or cuda:N; by default a GPU if there is one");
  run->add_option(
         "-o,--output", request.outputs,
         "FILE, ARCHIVE:ARRAY or - for each output, or one .npz or .safetensors for all; without any, they are printed")
      ->allow_extra_args(false);
  run->add_flag("--compress", request.compress, "Deflate the arrays of a .npz output");
  run->add_flag("--trace", request.trace, "Print each op's shapes, device and time on the standard error");
  run->footer("Example: ndops run top_k scores.npy k=5 -o values.npy -o indices.npy");

  std::string name;
  app.add_subcommand("list", "List the ops")->callback(cli::list);
  app.add_subcommand("describe", "Explain an op")
      ->callback([&] { cli::describe(name); })
      ->add_option("op", name, "The op's name")
      ->required();
  app.add_subcommand("reference", "Explain every op, as Markdown")->callback(cli::reference);
  app.add_subcommand("info", "Print the version, the devices and the libraries in use")->callback(cli::info);

  cli::ShowRequest shown;
  bool succeeded = true;
  CLI::App* show = app.add_subcommand("show", "Print a file")->callback([&] { succeeded = cli::show(shown); });
  show->add_option("file", shown.file, "FILE, FILE:ARRAY for one of its arrays, or - for the standard input")
      ->required();
  show->add_flag("-l,--list", shown.list, "Print only names, dtypes and shapes");
  for (const auto& [command, loading] : {std::pair(run, &request.loading), std::pair(show, &shown.loading)}) {
    command->add_option("--max-inflated", loading->max_inflated_bytes, "The most that a .npz may inflate to")
        ->transform(CLI::AsSizeValue(false))
        ->default_str("16GiB");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 1;
  }
  return std::cout.flush() && succeeded ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
