//! Tests of `teeter bake`.

use crate::harness::{CliTestHarness, assert_contains};

#[test]
fn bake_exports_watertight_stl_and_colored_gltf() {
    let harness = CliTestHarness::new();
    let ball = "[[shape]]\nkind = 'sphere'\nsize = [0.4, 0.4, 0.4]\n";
    harness.write_file(
        "a.toml",
        format!(
            "{ball}color = '#ff8000'\n{ball}position = [0.6, 0, 0]\nmetallic = 1\nroughness = 0"
        ),
    );
    let report = harness.run_json(0, "bake a.toml --threads 1");
    assert!(report["bake_ms"].as_f64().unwrap() > 0.0 && report.get("triangles").is_none());
    let triangle_count =
        harness.run_json(0, "bake a.toml --out a.STL")["triangles"].as_u64().unwrap() as usize;
    let stl = harness.read_bytes("a.STL");
    // Binary STL has an 84-byte header, then 50 bytes per triangle: a normal and three vertices.
    // For a watertight mesh, the scalar triple products of the vertices, divided by 6, sum to the
    // volume.
    let volume: f32 = stl[84..]
        .chunks(50)
        .map(|facet| {
            let get_coordinate = |index: usize| f32::from_le_bytes(facet.as_chunks().0[index + 3]);
            (0..3)
                .map(|axis| {
                    get_coordinate(axis)
                        * (get_coordinate(3 + (axis + 1) % 3) * get_coordinate(6 + (axis + 2) % 3)
                            - get_coordinate(3 + (axis + 2) % 3)
                                * get_coordinate(6 + (axis + 1) % 3))
                        / 6.0
                })
                .sum::<f32>()
        })
        .sum();
    // Each of the two spheres has a diameter of 0.4 m, and so a volume of 0.03351 m³.
    assert!(
        stl.len() == 84 + 50 * triangle_count && (volume / (2.0 * 0.033_51) - 1.0).abs() < 0.01,
        "{volume}"
    );

    harness.run_command(0, "bake a.toml --out a.glb");
    let file = gltf::Gltf::from_slice(&harness.read_bytes("a.glb")).unwrap();
    let primitives = file.meshes().flat_map(|mesh| mesh.primitives()).map(|primitive| {
        let (reader, material) = (
            primitive.reader(|_| file.blob.as_deref()),
            primitive.material().pbr_metallic_roughness(),
        );
        let indices: Vec<_> = reader.read_indices().unwrap().into_u32().collect();
        let green =
            reader.read_colors(0).unwrap().into_rgb_f32().nth(indices[0] as usize).unwrap()[1];
        (indices.len() / 3, material.metallic_factor(), (green * 1000.0).round())
    });
    // The sRGB green values 0x80 and 0x7a (the default color) are 0.216 and 0.195 in linear light.
    let [(matte_triangle_count, 0.0, 216.0), (metal_triangle_count, 1.0, 195.0)] =
        primitives.collect::<Vec<_>>()[..]
    else {
        panic!("expected one matte and one metallic primitive, with the colors of the shapes")
    };
    assert_eq!(matte_triangle_count + metal_triangle_count, triangle_count);

    harness.run_command(0, "check a.toml");
    assert_contains(&harness.run_command(2, "bake a.toml --out a.obj").stderr, ".glb or .stl");
    harness.write_file("a.toml", "[[shape]]\nkind = 'cube'\nposition = [9, 0, 0]\nblnd = 1");
    assert_contains(&harness.run_command(2, "check a.toml").stderr, "a.toml:4: unknown key `blnd`");
}

#[test]
fn printable_stl_is_upright_in_millimeters_and_rests_on_z_0() {
    let harness = CliTestHarness::new();
    // The cone is 0.6 m wide, 1.2 m tall and 0.4 m deep, and is away from the origin.
    harness.write_file(
        "a.toml",
        "[[shape]]\nkind = 'cone'\nsize = [0.6, 1.2, 0.4]\nposition = [0.3, 0.1, -0.2]\n",
    );
    for (flags, scale) in [("", 1.0), (" --height 60", 0.05)] {
        harness.run_command(0, &format!("bake a.toml --force --out a.stl --printable{flags}"));
        let stl = harness.read_bytes("a.stl");
        let triangles = Vec::from_iter(stl[84..].chunks(50).map(|facet| {
            let get_number = |index: usize| f32::from_le_bytes(facet.as_chunks().0[index]);
            [3, 6, 9].map(|start| [0, 1, 2].map(|axis| get_number(start + axis) / scale))
        }));
        let vertices = triangles.as_flattened();
        for (axis, expected) in [[-300.0, 300.0], [-200.0, 200.0], [0.0, 1200.0]].iter().enumerate()
        {
            let actual = [f32::min, f32::max]
                .map(|select| vertices.iter().map(|vertex| vertex[axis]).reduce(select).unwrap());
            assert!((0..2).all(|end| (actual[end] - expected[end]).abs() < 25.0), "{actual:?}");
        }
        assert_eq!(vertices.iter().map(|vertex| vertex[2]).reduce(f32::min), Some(0.0));
        // The tip is at the top, and the base's triangles face down, so the mesh is not mirrored.
        assert!(vertices.iter().all(|&[x, _, z]| z < 1100.0 || x.abs() < 40.0));
        let base_area: f32 = (triangles.iter())
            .filter(|triangle| triangle.iter().all(|vertex| vertex[2] < 10.0))
            .map(|[a, b, c]| ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0)
            .sum();
        let expected_area = -std::f32::consts::PI * 300.0 * 200.0;
        assert!((base_area / expected_area - 1.0).abs() < 0.1, "{base_area}");
    }
    for (flags, expected) in [
        ("--out a.glb --printable", "ends in .stl"),
        ("--out b.stl --printable --height 0", "from 0.1 to 100000"),
        ("--out b.stl --height 9", "--printable"),
    ] {
        assert_contains(&harness.run_command(2, &format!("bake a.toml {flags}")).stderr, expected);
    }
}
