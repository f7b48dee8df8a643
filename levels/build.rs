fn main() {
    // `include_dir!` tracks edits to the files that it embedded, but not added files.
    println!("cargo::rerun-if-changed=.");
}
