//! docs/command-line.md covers everything in `--help`.

use super::run_regscope;

const MANUAL: &str = include_str!("../../docs/command-line.md");

fn get_help(command: &str) -> String {
    let output = run_regscope(&format!("{command} --help"), "");
    assert_eq!(output.status, 0, "{output:#?}");
    output.stdout
}

fn list_commands() -> Vec<String> {
    let help = get_help("");
    let lines = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.split_whitespace().next());
    names.filter(|&name| name != "help").map(str::to_owned).collect()
}

fn find_long_options(text: &str) -> Vec<&str> {
    let words =
        text.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    words.filter(|word| word.starts_with("--") && word.ends_with(char::is_alphanumeric)).collect()
}

/// Returns the text under the heading `## {title}`, up to the next heading of that level.
fn get_section(title: &str) -> &'static str {
    let section = MANUAL.split("\n## ").find(|section| section.lines().next() == Some(title));
    section.unwrap_or_else(|| panic!("the manual has no section `{title}`"))
}

#[test]
fn manual_documents_every_option_of_every_command() {
    let commands = list_commands();
    assert!(commands.iter().any(|command| command == "alloc"), "{commands:?}");
    let shared_options = find_long_options(get_section("Shared options"));
    for command in &commands {
        let command_options = find_long_options(get_section(command));
        let help = get_help(command);
        let options = find_long_options(&help);
        assert!(options.contains(&"--help"), "{help}");
        for option in options {
            assert!(
                shared_options.contains(&option) || command_options.contains(&option),
                "the manual does not document `{command} {option}`"
            );
        }
    }
}

#[test]
fn every_option_in_manual_exists() {
    let help = get_help("") + &String::from_iter(list_commands().iter().map(|name| get_help(name)));
    let options = find_long_options(&help);
    for option in find_long_options(MANUAL) {
        assert!(options.contains(&option), "no command has `{option}`");
    }
}
