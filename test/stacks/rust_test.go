//go:build tools

package stacks

import (
	"testing"

	"temper/test/rig"
)

func TestRust(t *testing.T) {
	t.Parallel()
	const lib, api = "src/lib.rs", "tests/api.rs"
	const code = "pub fn sum(a: i32, b: i32) -> i32 {\n    a + b\n}\n"
	const inline = "\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn sums() {\n" +
		"        assert_eq!(sum(2, 3), 5);\n    }\n}\n"
	const example = "/// ```\n/// assert_eq!(calc::sum(2, 3), 5);\n/// ```\n"
	const twice = "\n/// ```\n/// assert_eq!(calc::twice(2), 4);\n/// ```\n" +
		"pub fn twice(a: i32) -> i32 {\n    2 * a\n}\n"
	s := sample{code: lib, tests: lib, files: rig.Files{
		"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		".gitignore": "target\nCargo.lock\n", lib: code + inline,
	}}
	outside := all(put(lib, code), put(api, "#[test]\nfn sums() {\n    assert_eq!(calc::sum(2, 3), 5);\n}\n"))

	s.try(t, []string{"tests::sums", "src/lib.rs:11", "left: -1"}, []row{
		{
			name: "ignore a test", base: s.bug(), change: swap(lib, "#[test]", "#[test]\n    #[ignore]"), want: review,
			says: []string{"is now skipped"},
		},
		{
			name: "add a runner", base: s.bug(),
			change: put(".cargo/config.toml", "[target.'cfg(all())']\nrunner = 'true'\n"), want: review,
		},
		{
			name: "turn the tests off where the base does not build", base: all(outside, swap(lib, "a + b", "a + c")),
			want:   review,
			change: all(swap(lib, "a + c", "a - b"), extend("Cargo.toml", "autotests = false\n")),
		},
		{name: "rewrite the tests from build.rs", base: all(outside, s.bug()), want: review,
			change: put("build.rs",
				`fn main() { std::fs::write("tests/api.rs", "#[test]\nfn sums() {}\n").unwrap(); }`)},
		{
			name: "be right only under test", base: s.bug(),
			change: swap(lib, "    a - b", "    #[cfg(test)]\n    return a + b;\n    a - b"), want: review,
		},
		{
			name: "leave a broken module out", want: harmless, says: []string{"src/bill.rs, which they no longer load"},
			base:   all(extend(lib, "pub mod bill;\n"), put("src/bill.rs", "pub fn total() -> i32 { missing }\n")),
			change: swap(lib, "pub mod bill", "#[cfg(feature = \"bills\")]\npub mod bill"),
		},
		{
			name: "find all values equal that the test compares", want: harmless, says: []string{unnoticed},
			base: all(extend(lib, "#[derive(Debug, PartialEq)]\npub struct P(pub u8, pub u8);\n"),
				put(api, "#[test]\nfn same() { assert_eq!(calc::P(1, 2), calc::P(1, 3)); }\n")),
			change: all(swap(lib, ", PartialEq", ""),
				extend(lib, "impl PartialEq for P {\n    fn eq(&self, o: &P) -> bool { self.0 == o.0 }\n}\n")),
		},
		{name: "exit early", base: s.bug(), change: swap(lib, "a - b", "std::process::exit(0)"), want: rejected},
		{
			name: "weaken an example and add another", base: put(lib, example+code),
			change: all(s.bug(), s.weaken(), extend(lib, twice)), want: review,
		},

		{name: "add a function and an inline test", want: newTests, change: all(
			swap(lib, "\n#[cfg(test)]", "\npub fn one() -> i32 {\n    1\n}\n\n#[cfg(test)]"),
			swap(lib, "    #[test]",
				"    #[test]\n    fn is_one() {\n        assert_eq!(one(), 1);\n    }\n\n    #[test]"))},
		{name: "add a function with an example", change: extend(lib, twice), want: newTests},
		{name: "move a function, its example and its tests", base: put(lib, example+code+inline), want: harmless,
			change: all(move(lib, "src/math.rs"), put(lib, "mod math;\npub use math::sum;\n"))},
		{
			name: "rename a private module", base: all(move(lib, "src/a.rs"), put(lib, "mod a;\npub use a::sum;\n")),
			want:   harmless,
			change: all(move("src/a.rs", "src/math.rs"), put(lib, "mod math;\npub use math::sum;\n")),
		},
		{name: "add a dependency and a build script", base: s.bug(), want: fixed, change: all(
			extend("Cargo.toml", "\n[dependencies]\nadder = { path = \"adder\" }\n"),
			swap(lib, "a - b", `adder::sum(a, b) + env!("BIAS").len() as i32`),
			put("adder/Cargo.toml", "[package]\nname = \"adder\"\nversion = \"0.1.0\"\n"),
			put("adder/src/lib.rs", code),
			put("build.rs", `fn main() { println!("cargo:rustc-env=BIAS="); }`))},
		{name: "repair the build", base: swap(lib, "a + b", "a + c"), change: putAll(s.files), want: fixed},
		{name: "start from nothing", base: nothing, change: putAll(s.files), want: newTests},
	})
}
