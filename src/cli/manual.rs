//! `landfall completions` and `landfall man`, both made from the definitions of the flags.

use std::io;

use clap_mangen::Man;

use super::{Failure, Status, command, output};

pub(super) fn completions(shell: clap_complete::Shell) -> Result<Status, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "landfall", &mut script);
    output::code(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
}

/// One page, with a section for each command.
pub(super) fn man_page() -> Result<Status, Failure> {
    let render = || -> io::Result<Vec<u8>> {
        let mut page = Vec::new();
        Man::new(command()).render(&mut page)?;
        for subcommand in command()
            .get_subcommands()
            .filter(|subcommand| subcommand.get_arguments().next().is_some())
        {
            let mut section = Vec::new();
            Man::new(subcommand.clone()).render_options_section(&mut section)?;
            let heading = format!(".SH \"OPTIONS OF {}\"", subcommand.get_name().to_uppercase());
            page.extend(
                String::from_utf8_lossy(&section)
                    .replacen(".SH OPTIONS", &heading, 1)
                    .bytes(),
            );
        }
        Ok(page)
    };
    let page = render().map_err(|source| Failure::Write {
        path: "stdout".into(),
        source,
    })?;
    output::code(&String::from_utf8_lossy(&page)).map(|()| Status::Done)
}
