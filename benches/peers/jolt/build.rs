//! Compiles `src/scene.cpp` against the Jolt sources that joltc-sys vendors.
//!
//! joltc-sys's own build is not used: its C API has no `CharacterVirtual`, and it enables Jolt's profiler and debug
//! renderer. The flags here correspond to Jolt's `Distribution` configuration with its default instruction sets.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn find_jolt_directory() -> PathBuf {
    let cargo = env::var("CARGO").expect("CARGO is not set");
    let output = Command::new(cargo)
        .args(["metadata", "--format-version=1"])
        .output()
        .expect("cannot run cargo");
    assert!(
        output.status.success(),
        "cargo metadata failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let metadata: serde_json::Value =
        serde_json::from_slice(&output.stdout).expect("cargo metadata is not JSON");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages
        .find(|package| package["name"] == "joltc-sys")
        .expect("joltc-sys is not a dependency");
    Path::new(package["manifest_path"].as_str().expect("manifest_path is missing"))
        .with_file_name("JoltC/JoltPhysics")
}

fn collect_sources(directory: &Path, sources: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(directory).expect("cannot read the Jolt source directory") {
        let path = entry.expect("cannot read a directory entry").path();
        if path.is_dir() {
            collect_sources(&path, sources);
        } else if path.extension().is_some_and(|extension| extension == "cpp") {
            sources.push(path);
        }
    }
}

fn main() {
    println!("cargo:rerun-if-changed=src/scene.cpp");
    let jolt_directory = find_jolt_directory();
    let mut sources = Vec::new();
    collect_sources(&jolt_directory.join("Jolt"), &mut sources);
    // The scenes do not use `Character`, whose static functions have the same names as those in Ragdoll.cpp.
    sources.retain(|path| !path.ends_with("Character.cpp"));
    sources.sort();
    // A unity build parses the headers once, and permits inlining across source files without LTO.
    let unity_file =
        Path::new(&env::var("OUT_DIR").expect("OUT_DIR is not set")).join("jolt_unity.cpp");
    let includes: String =
        sources.iter().map(|path| format!("#include \"{}\"\n", path.display())).collect();
    fs::write(&unity_file, includes).expect("cannot write jolt_unity.cpp");

    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(3).debug(false).warnings(false).define("NDEBUG", None);
    // Without this flag, the `-fPIC` that cc passes prevents GCC from inlining exported functions.
    build.flag("-fno-semantic-interposition");
    for flag in [
        "-mavx2",
        "-mbmi",
        "-mpopcnt",
        "-mlzcnt",
        "-mf16c",
        "-mfma",
        "-mfpmath=sse",
        "-ffp-contract=off",
    ] {
        build.flag(flag);
    }
    build.include(jolt_directory).file("src/scene.cpp").file(unity_file).compile("jolt_scenes");
}
