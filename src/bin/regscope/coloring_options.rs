//! One command-line flag for each coloring option.

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use regscope::ir::SourceKind;
use regscope::pipeline::Algorithm;
use regscope::regalloc::{ColoringOption, ColoringOptions};

#[derive(Clone)]
pub struct ColoringArgs(pub ColoringOptions);

impl ColoringArgs {
    /// Returns the options, and prints a note for each non-default one that `algorithm` ignores.
    pub fn warn_if_ignored(
        &self,
        algorithm: Algorithm,
        source_kind: SourceKind,
    ) -> ColoringOptions {
        for coloring_option in
            ColoringOption::ALL.into_iter().filter(|&option| !self.0.is_default(option))
        {
            if !algorithm.uses_option(coloring_option, source_kind) {
                let (option_name, algorithm) = (coloring_option.name(), algorithm.name());
                crate::terminal::print_message(format!(
                    "note: --{option_name} has no effect on `{algorithm}` here"
                ));
            }
        }
        self.0
    }
}

impl Args for ColoringArgs {
    fn augment_args(command: Command) -> Command {
        command.args(ColoringOption::ALL.map(|coloring_option| {
            let choices = coloring_option.choices();
            let values = choices.iter().map(|&(name, help)| PossibleValue::new(name).help(help));
            Arg::new(coloring_option.name())
                .long(coloring_option.name())
                .value_name("CHOICE")
                .help(coloring_option.title())
                .help_heading("Conventions")
                .default_value(choices[0].0)
                .value_parser(PossibleValuesParser::new(values))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ColoringArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut args = Self(ColoringOptions::default());
        args.update_from_arg_matches(matches).map(|()| args)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for coloring_option in ColoringOption::ALL {
            let choice = matches.get_one::<String>(coloring_option.name());
            self.0 =
                choice.and_then(|choice| self.0.with(coloring_option, choice)).unwrap_or(self.0);
        }
        Ok(())
    }
}
