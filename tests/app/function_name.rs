//! The demangling of function names.

use regscope::app::function_name::DisplayName;

#[test]
fn demangles_rust_and_cpp_symbols() {
    for (name, label, signature) in [
        ("@_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", "core::fmt::write"),
        ("@_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example", "mycrate::example"),
        ("@_ZN5space3fooEii", "space::foo", "space::foo(int, int)"),
        ("@\"\\01__ZN5space3fooEii\"", "space::foo", "space::foo(int, int)"),
        ("$_Z3maxIiET_S0_S0_", "max<…>", "int max<int>(int, int)"),
        ("@_ZN1AIS_IiEE3getEv", "A<…>::get", "A<A<int> >::get()"),
    ] {
        let expected = DisplayName { label: label.into(), title: format!("{signature}\n{name}") };
        assert_eq!(DisplayName::new(name), expected);
    }
}

#[test]
fn keeps_other_names() {
    for name in ["@main", "i", "$ZN3fooE", "@_Zebra", "@_R", ""] {
        assert_eq!(DisplayName::new(name), DisplayName { label: name.into(), title: name.into() });
    }
}

#[test]
fn keeps_symbol_whose_demangled_name_is_exponentially_long() {
    // Each parameter is a template of the previous one, twice.
    let mut name = "@_Z1f1AIiiE".to_owned();
    for index in "0123456789ABCDEFGHIJKLMNOPQRST".chars() {
        name += &format!("S_IS{index}_S{index}_E");
    }
    assert_eq!(DisplayName::new(&name[..21]).label, "f");
    assert_eq!(DisplayName::new(&name).label, name);
}
