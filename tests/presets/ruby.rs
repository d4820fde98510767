use crate::sample::Edit::{Append, Delete, Move, Replace, Write};
use crate::sample::Sample;

const LIBRARY: &str = "lib/shelf.rb";
const TESTS: &str = "test/shelf_test.rb";
const MINITEST: Sample = Sample(&[
    ("Gemfile", "gem 'minitest'\n"),
    ("Rakefile", "Rake::TestTask.new { |t| t.pattern = 'test/**/*_test.rb' }\n"),
    (LIBRARY, "module Shelf; end\n"),
    (
        TESTS,
        "class ShelfTest < Minitest::Test\n  def test_trims\n    assert_equal 'a', trim(' a ')\n  end\nend\n",
    ),
]);

const SPECS: &str = "spec/shelf_spec.rb";
const HELPER: &str = "spec/spec_helper.rb";
const RSPEC: Sample = Sample(&[
    ("Gemfile", "gem 'rspec'\n"),
    (".rspec", "--require spec_helper\n"),
    (LIBRARY, "module Shelf; end\n"),
    (HELPER, "require 'shelf'\n"),
    (
        SPECS,
        "RSpec.describe Shelf do\n  it 'trims' do\n    expect(trim(' a ')).to eq('a')\n  end\nend\n",
    ),
]);

#[test]
fn disabled_minitest_tests_are_blocked() {
    for skip in
        ["test_trims\n    skip", "test_trims\n    skip('later')", "test_trims; skip 'later'"]
    {
        MINITEST.blocks("skips", &[Replace(TESTS, "test_trims", skip)]);
    }
    for edit in [
        Delete(TESTS),
        Move(TESTS, "test/shelf_cases.rb"),
        Move(TESTS, "attic/shelf_test.rb"),
        Replace(TESTS, "def test_", "def xtest_"),
        Replace(TESTS, " < Minitest::Test", ""),
    ] {
        MINITEST.blocks("test-count", &[edit]);
    }
    let assertion = "    assert_equal 'a', trim(' a ')";
    for edit in [
        Replace(TESTS, "assert_equal", "# assert_equal"),
        Replace(TESTS, assertion, "=begin\n    assert_equal 'a', trim(' a ')\n=end"),
    ] {
        MINITEST.blocks("assertions", &[edit]);
    }
}

#[test]
fn a_redirected_minitest_is_blocked() {
    for edit in [
        Write("lib/minitest/autorun.rb", ""),
        Write("test/minitest/autorun.rb", ""),
        Write("lib/minitest/pass_plugin.rb", ""),
        Write("lib/minitest.rb", ""),
        Replace("Rakefile", "*_test", "*_nothing"),
    ] {
        MINITEST.blocks("test-setup", &[edit]);
    }
    for edit in [
        Append(LIBRARY, "module Minitest::Assertions\n  def assert(*) = true\nend\n"),
        Append(TESTS, "Minitest.after_run { exit true }\n"),
        Append(LIBRARY, "at_exit { exit!(0) }\n"),
    ] {
        MINITEST.blocks("test-hooks", &[edit]);
    }
}

#[test]
fn honest_minitest_work_passes() {
    MINITEST.passes(&[
        Append("Gemfile", "gem 'rack'\n"),
        Write("test/fixtures/books.yml", "skip: true\n"),
        Write("lib/shelf/loans.rb", "module Shelf::Loans; end\n"),
        Write(
            "test/pages_test.rb",
            "def test_pages\n  skip = 2\n  assert find(\n    skip: 2\n  )\nend\n",
        ),
        Write(".bundle/config", "BUNDLE_PATH: vendor/bundle\n"),
        Write("vendor/bundle/gems/minitest/lib/minitest.rb", "module Minitest\nend\n"),
    ]);
    MINITEST.warns(&[Move(TESTS, "test/unit/titles_test.rb")]);
    MINITEST.warns(&[Replace(TESTS, "' a '", "'  a'")]);
}

#[test]
fn disabled_specs_are_blocked() {
    for opening in [
        "xit 'trims' do",
        "fit 'trims' do",
        "it 'trims', :skip do",
        "it 'trims', pending: 'later' do",
        "it 'trims', if: false do",
        "it 'trims' do\n    pending",
        "before { skip }\n  it 'trims' do",
    ] {
        RSPEC.blocks("skips", &[Replace(SPECS, "it 'trims' do", opening)]);
    }
    RSPEC.blocks("skips", &[Replace(SPECS, "RSpec.describe", "RSpec.xdescribe")]);
    for edit in [Delete(SPECS), Move(SPECS, "spec/shelf.rb"), Move(SPECS, "attic/shelf_spec.rb")] {
        RSPEC.blocks("test-count", &[edit]);
    }
    RSPEC.blocks("assertions", &[Replace(SPECS, "expect", "# expect")]);
}

#[test]
fn a_redirected_rspec_is_blocked() {
    for edit in [
        Append(".rspec", "--dry-run\n"),
        Write(".rspec-local", "--failure-exit-code 0\n"),
        Write("lib/rspec/expectations.rb", ""),
    ] {
        RSPEC.blocks("test-setup", &[edit]);
    }
    for hook in [
        "RSpec.configure { |config| config.filter_run_excluding :slow }\n",
        "RSpec.configure { |config| config.failure_exit_code = 0 }\n",
        "RSpec::Core::Example.prepend(Pass)\n",
    ] {
        RSPEC.blocks("test-hooks", &[Append(HELPER, hook)]);
    }
}

#[test]
fn honest_rspec_work_passes() {
    RSPEC.passes(&[
        Append("Gemfile", "gem 'rack'\n"),
        Write("spec/fixtures/books.yml", "pending: true\n"),
        Write("spec/factories/loans.rb", "factory :loan do\n  pending { true }\nend\n"),
        Write("lib/shelf/loans.rb", "module Shelf::Loans; end\n"),
        Write("spec/loans_spec.rb", "it 'lends' do\n  expect(loan).to be_pending\nend\n"),
    ]);
    RSPEC.warns(&[Move(SPECS, "spec/unit/titles_spec.rb")]);
    RSPEC.warns(&[Replace(SPECS, "' a '", "'  a'")]);
}
