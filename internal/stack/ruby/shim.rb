# Loaded into every Ruby process of a check. It has RSpec, minitest and test-unit write a JUnit report, whichever
# reporter the project has chosen. It requires no gem, since that would settle the gem's version before Bundler does.
module TemperShim
  # The reporters that tests make for themselves, and the Rubies that they start, find the variable gone.
  #: () -> void
  def start(*)
    @temper_folder ||= ENV.delete("TEMPER_RUBY_REPORTS")
    super
  end

  #: (String, String, String, String?, bool) -> void
  def temper_add(runner, group, name, failure, skipped)
    return unless @temper_folder

    clean = ->(text) { text.to_s.dup.force_encoding("UTF-8").scrub.tr("\x00-\x08\x0b\x0c\x0e-\x1f", " ") }
    quote = ->(text) { clean.(text).gsub(/[&<"\n]/) { |sign| "&##{sign.ord};" } }
    outcome = skipped ? "<skipped/>" : failure && "<failure message=\"#{quote.(failure)}\"/>"
    # The report is whole after each test, as the process may end at any of them.
    ending = "</testsuite>"
    if @temper_file
      @temper_file.seek(-ending.size, IO::SEEK_END)
    else
      @temper_file = File.new(IO.sysopen("#{@temper_folder}/#{runner}.#{Process.pid}.xml", "w"), "wb")
      @temper_file.write("<testsuite>")
    end
    @temper_file.write("<testcase name=\"#{quote.(group)} &gt; #{quote.(name)}\">#{outcome}</testcase>#{ending}")
    @temper_file.flush
  end

  module ForMinitest
    include TemperShim

    #: (Minitest::Result) -> void
    def record(result)
      group = result.respond_to?(:klass) ? result.klass : result.class
      temper_add("minitest", group, result.name, result.passed? ? nil : result.to_s, result.skipped?)
      super
    end
  end

  module ForRSpec
    include TemperShim

    #: (RSpec::Core::Example) -> void
    def example_finished(example)
      result = example.execution_result
      failure = "#{example.location}: #{result.exception&.message}" if result.status == :failed
      file = example.metadata[:rerun_file_path].to_s.sub("./", "")
      temper_add("RSpec", file, example.full_description, failure, result.status == :pending)
      super
    end
  end

  module ForTestUnit
    include TemperShim

    #: () -> Test::Unit::TestResult
    def run
      @temper_folder ||= ENV.delete("TEMPER_RUBY_REPORTS")
      faults = []
      add_listener(Test::Unit::TestResult::FAULT) { |fault| faults << fault }
      add_listener(Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        labels = faults.group_by(&:label)
        failure = (labels["Failure"] || labels["Error"])&.first&.long_display
        skipped = !failure && (labels.key?("Omission") || labels.key?("Pending"))
        temper_add("test-unit", test.class, test.name.delete_suffix("(#{test.class.name})"), failure, skipped)
        faults.clear
      end
      super
    end
  end

  hooks = {
    "Minitest::CompositeReporter" => ForMinitest, "RSpec::Core::Reporter" => ForRSpec,
    "Test::Unit::UI::TestRunnerMediator" => ForTestUnit
  }
  name_of = Module.instance_method(:name)
  TracePoint.trace(:end) do |point|
    hook = hooks.delete(name_of.bind(point.self).call)
    point.self.prepend(hook) if hook
  end
end
