//! Converts the results of `teeter verify` to a JUnit XML report.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use teeter_runner::{Error, SuiteResult, VerifyResult, VerifyStatus, escape_unprintable};

use crate::console::{format_replay_note, format_run_name};

/// Formats the report. `interrupt_note`, given if the suite was interrupted, becomes a test case
/// with an error, so that a partial report never passes.
pub fn format_report(
    results: &[SuiteResult],
    interrupt_note: Option<&str>,
) -> Result<String, Error> {
    let mut suite = TestSuite::new("teeter verify");
    suite.add_test_cases(results.iter().map(|run @ SuiteResult { result, .. }| {
        let mut case =
            TestCase::new(escape_unprintable(format_run_name(run)), get_test_case_status(result));
        case.set_classname("replays");
        if !result.warnings.is_empty() {
            case.set_system_err(result.warnings.join("\n"));
        }
        if let Some(note) = format_replay_note(run) {
            case.set_system_out(escape_unprintable(note));
        }
        case
    }));
    suite.add_test_cases(interrupt_note.map(|note| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(note);
        TestCase::new("interrupted", status)
    }));
    let mut report = Report::new("teeter");
    report.add_test_suite(suite).to_string().map_err(Error::new)
}

fn get_test_case_status(
    VerifyResult { status, report, warnings, .. }: &VerifyResult,
) -> TestCaseStatus {
    let mut case_status = match status {
        VerifyStatus::Skipped => {
            let mut case_status = TestCaseStatus::skipped();
            case_status.set_message(warnings.join("\n"));
            return case_status;
        }
        _ if status.is_success() => return TestCaseStatus::success(),
        VerifyStatus::Unusable => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    case_status
        .set_type(status.to_string())
        .set_message(report.failures.first().map_or("", String::as_str))
        .set_description(report.failures.join("\n"));
    case_status
}
