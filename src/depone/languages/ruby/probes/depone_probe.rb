# Writes one line of JSON for each test that RSpec, minitest or test-unit runs in this process.
# RUBYOPT loads it before Bundler, so it requires nothing: a default gem such as json would clash with the bundle's own.

module DeponeProbe
  FOLDER = ENV["DEPONE_RUBY_EVENTS"]
  class_name = Module.instance_method(:name)

  class << self
    attr_accessor :has_framework

    # Claims the process for the first reporter that starts. Any later one is the subject of a test.
    def start(reporter)
      return if @reporter

      @reporter = reporter
      # A Ruby process that a test starts is no part of the suite.
      ENV.delete("DEPONE_RUBY_EVENTS")
      write(event: "start")
    end

    def reports?(reporter)
      @reporter.equal?(reporter)
    end

    def started?
      !@reporter.nil?
    end

    def write(fields)
      pairs = fields.map { |key, value| "#{quote(key)}:#{quote(value)}" }
      File.open(File.join(FOLDER, "#{Process.pid}.jsonl"), "ab") { |file| file.write("{#{pairs.join(",")}}\n") }
    end

    def describe(error)
      error ? "#{error.class}: #{error.message.to_s[0, 2000]}" : ""
    end

    def full_path(path)
      path ? File.expand_path(path) : ""
    end

    private

    def quote(value)
      text = value.to_s.dup.force_encoding("UTF-8").scrub
      escaped = text.gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }
      "\"#{escaped}\""
    end
  end

  module RSpecReporter
    def start(*)
      DeponeProbe.start(self)
      super
    end

    def example_finished(example)
      depone_record(example) if DeponeProbe.reports?(self)
      super
    end

    def finish(*)
      DeponeProbe.write(event: "end") if DeponeProbe.reports?(self)
      super
    end

    def fail_fast_limit_met?
      DeponeProbe.reports?(self) ? false : super
    end

    def notify_non_example_exception(error, context)
      if DeponeProbe.reports?(self) || !DeponeProbe.started?
        file = context[/\A(?:An error occurred while|While) loading (\S+_spec\.rb)/, 1]
        event = DeponeProbe.started? ? "hook" : "load"
        DeponeProbe.write(event: event, file: DeponeProbe.full_path(file), message: DeponeProbe.describe(error))
      end
      super
    end

    private

    def depone_record(example)
      result = example.execution_result
      outcome = result.status.to_s
      outcome = result.pending_exception ? "xfailed" : "skipped" if outcome == "pending"
      groups = example.example_group.parent_groups.reverse.map(&:description)
      has_title = example.metadata[:description_args].any? { |part| !part.to_s.empty? }
      DeponeProbe.write(
        event: "test",
        file: File.expand_path(example.metadata[:rerun_file_path], DeponeProbe::STARTED_IN),
        group: groups.map { |group| "#{group} > " }.join,
        title: has_title ? example.description : "",
        written_in: example.metadata[:absolute_file_path],
        line: example.metadata[:line_number],
        outcome: outcome,
        message: DeponeProbe.describe(example.exception)
      )
    end
  end

  module RSpecConfiguration
    # RSpec runs nothing once a file fails to load. The other files still have results, and the run still fails.
    def load_spec_files
      was_quitting = ::RSpec.world.wants_to_quit
      super
      ::RSpec.world.wants_to_quit = was_quitting
    end
  end

  module MinitestReporter
    def start(*)
      DeponeProbe.start(self)
      super
    end

    def record(result)
      depone_record(result) if DeponeProbe.reports?(self)
      super
    end

    def report(*)
      DeponeProbe.write(event: "end") if DeponeProbe.reports?(self)
      super
    end

    private

    def depone_record(result)
      outcome = result.passed? ? "passed" : "failed"
      outcome = "skipped" if result.skipped?
      error = result.error? ? result.failure.error : result.failure
      # The number in the name of a spec's method changes whenever an example is put before it.
      title = result.name.to_s.sub(/\Atest_\d{4}_/, "")
      file, line = result.source_location
      DeponeProbe.write(
        event: "test",
        file: File.expand_path(file, DeponeProbe::STARTED_IN),
        group: title == result.name.to_s ? "#{result.klass}::" : depone_groups(result.klass),
        title: title == "anonymous" ? "" : title,
        written_in: File.expand_path(file, DeponeProbe::STARTED_IN),
        line: line,
        outcome: outcome,
        message: DeponeProbe.describe(error)
      )
    end

    def depone_groups(name)
      @depone_classes ||= ::Minitest::Runnable.runnables.map { |runnable| [runnable.name, runnable] }.to_h
      ancestors = @depone_classes.fetch(name, Object).ancestors.reverse
      groups = ancestors.select { |ancestor| ancestor.respond_to?(:desc) && ancestor.desc }
      groups.map { |group| "#{group.desc} > " }.join
    end
  end

  module TestUnitMediator
    def run(*)
      DeponeProbe.start(self)
      result = super
      DeponeProbe.write(event: "end") if DeponeProbe.reports?(self)
      result
    end
  end

  module TestUnitCase
    def run(result, *)
      known = result.faults.size
      value = super
      depone_record(result.faults.drop(known))
      value
    end

    private

    def depone_record(faults)
      fault = faults.find { |one| %w[Failure Error].include?(one.label) }
      outcome = faults.any? { |one| %w[Omission Pending].include?(one.label) } ? "skipped" : "passed"
      file, line = self.class.instance_method(method_name).source_location
      DeponeProbe.write(
        event: "test",
        file: File.expand_path(file, DeponeProbe::STARTED_IN),
        group: "#{self.class.name}::",
        title: local_name.sub(/\Atest: /, "test_").gsub(/\s+/, "_"),
        written_in: "",
        line: line,
        outcome: fault ? "failed" : outcome,
        message: fault ? "#{fault.label == "Failure" ? "AssertionFailedError: " : ""}#{fault.message[0, 2000]}" : ""
      )
    end
  end

  STARTED_IN = Dir.pwd
  HOOKS = {
    "RSpec::Core::Reporter" => RSpecReporter,
    "RSpec::Core::Configuration" => RSpecConfiguration,
    "Minitest::CompositeReporter" => MinitestReporter,
    "Test::Unit::UI::TestRunnerMediator" => TestUnitMediator,
    "Test::Unit::TestCase" => TestUnitCase
  }.freeze

  if FOLDER
    # The project chooses when to load its framework, and in which version. Each hook waits for its class.
    TracePoint.new(:class) do |point|
      hook = HOOKS[class_name.bind(point.self).call]
      if hook
        point.self.prepend(hook)
        DeponeProbe.has_framework = true
      end
    end.enable

    # minitest and test-unit run nothing once a file fails to load.
    at_exit do
      error = $!
      # Rake's loader turns a LoadError into an exit.
      error = error.cause if error.is_a?(SystemExit)
      is_test_run = DeponeProbe.has_framework || $PROGRAM_NAME =~ /rake_test_loader|_test\.rb\z/
      if error && is_test_run && !DeponeProbe.started?
        DeponeProbe.write(event: "load", file: "", message: DeponeProbe.describe(error))
      end
    end
  end
end
