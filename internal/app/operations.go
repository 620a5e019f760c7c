package app

import (
	"context"
	"io"
	"log/slog"
	"time"

	"temper/internal/app/admin"
	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/app/check"
	"temper/internal/app/coding"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/runner"
	"temper/internal/app/tasks"
	"temper/internal/audit"
	"temper/internal/config"
	"temper/internal/devops/hub"
	"temper/internal/devops/module"
	"temper/internal/devops/specialist"
	"temper/internal/gitflow"
	"temper/internal/host"
	"temper/internal/lint"
	"temper/internal/queue"
	"temper/internal/sandbox"
	"temper/internal/source"
	"temper/internal/store"
	"temper/internal/task"
)

func (a *App) Accounts(ctx context.Context) (_ []admin.Account, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.Accounts(s)
}

func (a *App) Account(ctx context.Context, x1 string) (_ admin.Account, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.FindAccount(s, x1)
}

func (a *App) SetUp(ctx context.Context, x1 admin.Setup) (_ admin.Account, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return admin.SetUp(ctx, s, x1)
}

func (a *App) RemoveAccount(ctx context.Context, x1 string) (_ admin.Account, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.RemoveAccount(ctx, s, x1)
}

func (a *App) Models(ctx context.Context, x1 string) (_ []string, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.Models(ctx, s, x1)
}

func (a *App) ReviewConfigs(ctx context.Context, x1 advise.ConfigReviewRequest) (_ advise.ConfigReview, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.ReviewConfigs(ctx, s, x1)
}

func (a *App) CheckConfigs(ctx context.Context, x1 *advise.FixOptions) (_ advise.ConfigCheck, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.CheckConfigs(ctx, s, x1)
}

func (a *App) Apply(ctx context.Context, x1 string, x2 configs.ApplyOptions) (_ record.Receipt, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return configs.Apply(ctx, s, x1, x2)
}

func (a *App) AuditFigures(ctx context.Context) (_ report.AuditFigures, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.SumUpAudit(ctx, s)
}

func (a *App) Backup(ctx context.Context, x1 string) (_ admin.Backup, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return admin.WriteBackup(ctx, s, x1)
}

func (a *App) Restore(ctx context.Context, x1 string) (_ admin.Backup, err error) {
	s := a.Caller
	return admin.Restore(ctx, s, x1)
}

func (a *App) Board(ctx context.Context, x1 report.BoardQuery) (_ report.Board, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return report.ReadBoard(ctx, s, x1)
}

func (a *App) Counts(ctx context.Context, x1 bool) (_ report.Counts, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.CountTasks(ctx, s, x1)
}

func (a *App) LogSince(ctx context.Context, x1 string, x2 int64) (_ []task.Event, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return record.LogSince(ctx, s, x1, x2)
}

func (a *App) OwnTask(ctx context.Context, x1 string) (_ string, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	f, err := record.FindOwn(ctx, s, x1)
	if err != nil {
		return
	}
	return f.ID, nil
}

func (a *App) KeepCall(ctx context.Context, x1 report.Call, x2 error) (err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.KeepCall(ctx, s, x1, x2)
}

func (a *App) Calls(ctx context.Context, x1 string, x2 int, x3 int) (_ []report.Call, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.Calls(ctx, s, x1, x2, x3)
}

func (a *App) FindCall(ctx context.Context, x1 string) (_ report.Call, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.FindCall(ctx, s, x1)
}

func (a *App) ClearCalls(ctx context.Context) (err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.ClearCalls(ctx, s)
}

func (a *App) ExportPlan(x0 record.Receipt, x1 string) (err error) {
	return configs.ExportPlan(x0, x1)
}

func (a *App) Explain(ctx context.Context, x1 string) (_ configs.Explanation, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return configs.ExplainPlan(ctx, s, x1)
}

func (a *App) Chat(ctx context.Context, x1 advise.ChatRequest) (_ advise.ChatReply, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.Chat(ctx, s, x1)
}

func (a *App) Chats(ctx context.Context) (_ []advise.ChatSession, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.Chats(ctx, s)
}

func (a *App) FindChat(ctx context.Context, x1 string) (_ advise.ChatSession, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.FindChat(ctx, s, x1)
}

func (a *App) OpenChat(ctx context.Context, x1 advise.ChatOpening) (_ advise.ChatSession, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.OpenChat(ctx, s, x1)
}

func (a *App) NameChat(ctx context.Context, x1 string, x2 string) (_ advise.ChatSession, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.NameChat(ctx, s, x1, x2)
}

func (a *App) PinChat(ctx context.Context, x1 string, x2 string) (_ advise.ChatSession, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.PinChat(ctx, s, x1, x2)
}

func (a *App) NoteInChat(ctx context.Context, x1 string, x2 string) (_ advise.ChatSession, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.NoteInChat(ctx, s, x1, x2)
}

func (a *App) ClearChat(ctx context.Context, x1 string) (_ advise.ChatSession, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.ClearChat(ctx, s, x1)
}

func (a *App) DeleteChat(ctx context.Context, x1 string) (_ advise.ChatSession, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.DeleteChat(ctx, s, x1)
}

func (a *App) Checkout(ctx context.Context) (_ gitflow.Checkout, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.GitCheckout(s)
}

func (a *App) GitInit(ctx context.Context) (_ admin.GitStatus, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return admin.GitInit(ctx, s)
}

func (a *App) GitStatus(ctx context.Context) (_ admin.GitStatus, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return admin.DescribeGit(ctx, s)
}

func (a *App) AddWorktree(ctx context.Context, x1 string, x2 string) (_ gitflow.Worktree, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.AddWorktree(ctx, s, x1, x2)
}

func (a *App) OpenPullRequest(ctx context.Context, x1 gitflow.Proposal) (_ gitflow.PullRequest, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.OpenPullRequest(ctx, s, x1)
}

func (a *App) SandboxStatus(ctx context.Context) (_ admin.SandboxStatus, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.DescribeSandboxes(ctx, s)
}

func (a *App) BuildSandbox(ctx context.Context, x1 string, x2 string, x3 sandbox.Terminal) (_ admin.Made, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.BuildSandbox(ctx, s, x1, x2, x3)
}

func (a *App) SandboxLogin(ctx context.Context, x1 string, x2 string, x3 sandbox.Terminal, x4 bool) (_ admin.Made, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.SandboxLogin(ctx, s, x1, x2, x3, x4)
}

func (a *App) CleanSandbox(ctx context.Context, x1 ...sandbox.Kind) (_ admin.Cleaned, err error) {
	s := a.Caller
	return admin.CleanSandbox(ctx, s, x1...)
}

func (a *App) Costs(ctx context.Context, x1 report.CostQuery) (_ report.Costs, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return report.SumCosts(ctx, s, x1)
}

func (a *App) ResetCosts(ctx context.Context, x1 string) (err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.ResetCosts(ctx, s, x1)
}

func (a *App) Approve(ctx context.Context, x1 string) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.Approve(ctx, s, x1)
}

func (a *App) Merge(ctx context.Context, x1 string) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.Merge(ctx, s, x1)
}

func (a *App) Discard(ctx context.Context, x1 string) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.Discard(ctx, s, x1)
}

func (a *App) Cancel(ctx context.Context, x1 string) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.Cancel(ctx, s, x1)
}

func (a *App) Detach(ctx context.Context, x1 coding.Request) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.Detach(ctx, s, x1)
}

func (a *App) DetachResume(ctx context.Context, x1 string, x2 tasks.Resumption) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.DetachResume(ctx, s, x1, x2)
}

func (a *App) SeeThrough(ctx context.Context, x1 io.Reader, x2 io.Writer) (err error) {
	s := a.Caller
	return tasks.RunDetached(ctx, s, x1, x2)
}

func (a *App) DebugCI(ctx context.Context, x1 advise.DebugRequest) (_ advise.Diagnosis, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.DebugCI(ctx, s, x1)
}

func (a *App) Doctor(ctx context.Context) (_ admin.Health, err error) {
	s := a.Caller
	return admin.Doctor(ctx, s)
}

func (a *App) Dossier(ctx context.Context, x1 string, x2 int64, x3 int) (_ report.TaskDetail, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return report.Detail(ctx, s, x1, x2, x3)
}

func (a *App) Doing(ctx context.Context, x1 string) (_ string, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return report.Doing(ctx, s, x1)
}

func (a *App) Graph(ctx context.Context, x1 string) (_ []report.Node, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.Graph(ctx, s, x1)
}

func (a *App) Beat(ctx context.Context, x1 string) (_ store.Beat, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.Beat(ctx, s, x1)
}

func (a *App) AwaitChanges(ctx context.Context, x1 string, x2 func() error) (err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.AwaitChanges(ctx, s, x1, x2)
}

func (a *App) Proposed(x0 record.Receipt) (_ []check.ConfigFile) {
	s, err := a.user(context.Background(), peek)
	if err != nil {
		return
	}
	return report.Proposed(s, x0)
}

func (a *App) Inside(ctx context.Context, x1 string) (_ string, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.Inside(s, x1)
}

func (a *App) Generate(ctx context.Context, x1 configs.Generation) (_ record.Receipt, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return configs.Generate(ctx, s, x1)
}

func (a *App) Entries(ctx context.Context, x1 bool, x2 int) (_ []audit.Entry, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.Entries(ctx, s, x1, x2)
}

func (a *App) ExportAudit(ctx context.Context, x1 io.Writer) (_ audit.Finding, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.ExportAudit(ctx, s, x1)
}

func (a *App) VerifyAudit(ctx context.Context, x1 string, x2 string) (_ report.Integrity, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.VerifyAudit(ctx, s, x1, x2)
}

func (a *App) RepairAudit(ctx context.Context) (_ report.Integrity, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.RepairAudit(ctx, s)
}

func (a *App) SetHost(x0 string) (_ admin.Hosting, err error) {
	s := a.Caller
	return admin.SetHost(s, x0)
}

func (a *App) Host(x0 string) (_ host.Host, err error) {
	s := a.Caller
	return admin.StoredHost(s, x0)
}

func (a *App) InstallOn(ctx context.Context, x1 host.Host, x2 string) (_ admin.Hosting, err error) {
	return admin.InstallOn(ctx, x1, x2)
}

func (a *App) DeployTo(ctx context.Context, x1 host.Host, x2 string, x3 time.Duration) (_ host.Status, err error) {
	return admin.DeployTo(ctx, x1, x2, x3)
}

func (a *App) AnalyzeDiff(ctx context.Context, x1 advise.AnalysisRequest) (_ advise.Analysis, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.AnalyzeDiff(ctx, s, x1)
}

func (a *App) Init(ctx context.Context, x1 bool) (_ catalog.Survey, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.Init(ctx, s, x1)
}

func (a *App) Inspect(ctx context.Context, x1 string) (_ admin.Inspection, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return admin.Inspect(ctx, s, x1)
}

func (a *App) RefuseSecrets(ctx context.Context, x1 string, x2 string) (err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return coding.RefuseSecrets(ctx, s, x1, x2)
}

func (a *App) Lint(ctx context.Context, x1 check.LintRequest) (_ check.LintReport, err error) {
	s := a.Caller
	return check.Lint(ctx, s, x1)
}

func (a *App) Modules(ctx context.Context) (_ []module.Module, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.Modules(s)
}

func (a *App) Module(ctx context.Context, x1 string) (_ module.Module, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.FindModule(s, x1)
}

func (a *App) TrustModule(ctx context.Context, x1 string) (_ module.Module, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return catalog.TrustModule(ctx, s, x1)
}

func (a *App) ScaffoldModule(ctx context.Context, x1 string, x2 string, x3 bool) (_ module.Module, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return catalog.ScaffoldModule(ctx, s, x1, x2, x3)
}

func (a *App) SearchModules(ctx context.Context, x1 string, x2 int) (_ []hub.Package, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.SearchModules(ctx, s, x1, x2)
}

func (a *App) InstallModule(ctx context.Context, x1 string, x2 string, x3 bool) (_ module.Module, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.InstallModule(ctx, s, x1, x2, x3)
}

func (a *App) PublishModule(ctx context.Context, x1 string, x2 string) (_ module.Module, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return catalog.PublishModule(ctx, s, x1, x2)
}

func (a *App) Workflow(x0 string) (coding.Outline, error) {
	return coding.OutlineWorkflow(a.Caller, x0)
}

func (a *App) Overview(ctx context.Context, x1 bool) (_ report.Overview, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.SumUpTasks(ctx, s, x1)
}

func (a *App) Outcomes(ctx context.Context, x1 bool, x2 int) (_ report.Outcomes, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.CountOutcomes(ctx, s, x1, x2)
}

func (a *App) Today(ctx context.Context) (_ report.Today, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return report.SpentToday(ctx, s)
}

func (a *App) Plan(ctx context.Context, x1 configs.Generation, x2 bool) (_ record.Receipt, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return configs.Plan(ctx, s, x1, x2)
}

func (a *App) Preview(ctx context.Context, x1 coding.Request) (_ coding.Preview, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return coding.PreviewRun(ctx, s, x1)
}

func (a *App) UpdatePrices(ctx context.Context, x1 string) (err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return admin.UpdatePrices(ctx, s, x1)
}

func (a *App) Prices(ctx context.Context) (_ admin.Prices, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.ListPrices(s)
}

func (a *App) Settings(ctx context.Context) (_ []config.Value, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return admin.Settings(s)
}

func (a *App) Profiles(ctx context.Context) (_ []admin.Profile, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return admin.Profiles(s)
}

func (a *App) CreateProfile(ctx context.Context, x1 string) (_ []admin.Profile, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return admin.CreateProfile(s, x1)
}

func (a *App) UseProfile(ctx context.Context, x1 string) (_ []admin.Profile, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return admin.UseProfile(s, x1)
}

func (a *App) Prune(ctx context.Context, x1 admin.Pruning) (admin.Pruned, error) {
	if a.opened == nil {
		return admin.OpenAndPrune(ctx, a.Caller, x1)
	}
	return admin.Prune(ctx, a.opened, x1)
}

func (a *App) Register(ctx context.Context, x1 admin.Registration, x2 func(page string)) (_ admin.Registered, err error) {
	s := a.Caller
	return admin.Register(ctx, s, x1, x2)
}

func (a *App) FixScan(ctx context.Context, x1 check.ScanRequest, x2 advise.FixOptions) (_ advise.FixedScan, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return advise.FixScan(ctx, s, x1, x2)
}

func (a *App) Resume(ctx context.Context, x1 string, x2 tasks.Resumption) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.Resume(ctx, s, x1, x2)
}

func (a *App) BaseBranch(ctx context.Context) (_ string, err error) {
	s, err := a.project(ctx, peek)
	if err != nil {
		return
	}
	return s.Settings.GitHub.BaseBranch, nil
}

func (a *App) Pursue(ctx context.Context, x1 coding.Request) (_ record.Receipt, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return coding.RunOrResume(ctx, s, x1)
}

func (a *App) LintFiles(ctx context.Context, x1 []string) (_ lint.Report, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return coding.LintFiles(ctx, s, x1)
}

func (a *App) Rollback(ctx context.Context, x1 string, x2 bool) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.Rollback(ctx, s, x1, x2)
}

func (a *App) Clean(ctx context.Context, x1 string, x2 bool) (_ record.Receipt, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return configs.Clean(ctx, s, x1, x2)
}

func (a *App) PruneIfDue() {
	if a.opened != nil {
		admin.PruneIfDue(a.opened)
	}
}

func (a *App) PruneRoutinely(ctx context.Context) (_ admin.Pruned, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return admin.PruneRoutinely(ctx, s)
}

func (a *App) KeepHouse(ctx context.Context, x1 *slog.Logger) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	admin.PrunePeriodically(ctx, s, x1)
}

func (a *App) Run(ctx context.Context, x1 coding.Request) (_ record.Receipt, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return coding.Run(ctx, s, x1, runner.Options{})
}

func (a *App) Scan(ctx context.Context, x1 check.ScanRequest) (_ check.ScanReport, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return check.Scan(ctx, s, x1)
}

func (a *App) SetSecret(ctx context.Context, x1 string, x2 string) (_ admin.Secret, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return admin.SetSecret(s, x1, x2)
}

func (a *App) Secrets(ctx context.Context) (_ []admin.Secret, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return admin.Secrets(s)
}

func (a *App) GetSecret(ctx context.Context, x1 string, x2 bool) (_ admin.Secret, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return admin.GetSecret(s, x1, x2)
}

func (a *App) DeleteSecret(ctx context.Context, x1 string) (_ admin.Secret, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return admin.DeleteSecret(s, x1)
}

func (a *App) Security(ctx context.Context) (_ report.Security, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return report.SumUpSecurity(ctx, s)
}

func (a *App) ServerKey(ctx context.Context, x1 bool) (_ admin.Credentials, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return admin.ServerKey(s, x1)
}

func (a *App) NoteServer(x0 string) (err error) {
	s, err := a.user(context.Background(), peek)
	if err != nil {
		return
	}
	return admin.NoteServer(s, x0)
}

func (a *App) LastServer() (_ string) {
	s, err := a.user(context.Background(), peek)
	if err != nil {
		return
	}
	return admin.LastServer(s)
}

func (a *App) Trust(ctx context.Context) (_ admin.Trusted, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return admin.Trust(ctx, s)
}

func (a *App) Distrust(ctx context.Context) (err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return admin.Distrust(ctx, s)
}

func (a *App) Agents(ctx context.Context) (_ catalog.AgentList, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return catalog.Agents(s), nil
}

func (a *App) Specialist(ctx context.Context, x1 string) (_ specialist.Specialist, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return catalog.FindSpecialist(s, x1)
}

func (a *App) Route(ctx context.Context, x1 string) (_ specialist.Routing, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return catalog.Route(s, x1)
}

func (a *App) DraftSpecialist(ctx context.Context, x1 string) (_ specialist.Specialist, err error) {
	s, err := a.project(ctx, trust)
	if err != nil {
		return
	}
	return catalog.DraftSpecialist(ctx, s, x1)
}

func (a *App) CreateSpecialist(ctx context.Context, x1 specialist.Specialist, x2 bool) (_ specialist.Specialist, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return catalog.CreateSpecialist(s, x1, x2)
}

func (a *App) RemoveSpecialist(ctx context.Context, x1 string) (_ specialist.Specialist, err error) {
	s, err := a.project(ctx, open)
	if err != nil {
		return
	}
	return catalog.RemoveSpecialist(s, x1)
}

func (a *App) Spec(x0 string) (coding.SpecSummary, error) {
	return coding.ReadSpec(a.Caller, x0)
}

func (a *App) WriteSpec(ctx context.Context, x1 string, x2 source.Notes, x3 bool) (_ coding.SpecSummary, err error) {
	how := peek
	if x3 {
		how = open
	}
	s, err := a.project(ctx, how)
	if err != nil {
		return
	}
	return coding.WriteSpec(ctx, s, x1, x2, x3)
}

func (a *App) ForStrangers(ctx context.Context, x1 coding.Request, x2 bool) (_ coding.Request, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	a.Server = true
	_, x1, err = coding.ForUntrusted(ctx, s, x1, x2)
	return x1, err
}

func (a *App) List(ctx context.Context, x1 record.Listing) (_ []record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return record.List(ctx, s, x1)
}

func (a *App) Show(ctx context.Context, x1 string) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return record.Show(ctx, s, x1)
}

func (a *App) Diff(ctx context.Context, x1 string, x2 bool) (_ record.Diff, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return record.DiffOf(ctx, s, x1, x2)
}

func (a *App) Logs(ctx context.Context, x1 string, x2 bool, x3 func(task.Event) error) (err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return record.Logs(ctx, s, x1, x2, x3)
}

func (a *App) Tell(ctx context.Context, x1 string, x2 string) (_ record.Receipt, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.Tell(ctx, s, x1, x2)
}

func (a *App) TellAndStay(ctx context.Context, x1 string, x2 string) (_ record.Receipt, _ bool, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return tasks.TellAndStay(ctx, s, x1, x2)
}

func (a *App) Templates(ctx context.Context, x1 catalog.TemplateFilter) (_ []source.Template, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.Templates(s, x1)
}

func (a *App) Template(ctx context.Context, x1 string) (_ source.Template, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.FindTemplate(s, x1)
}

func (a *App) CreateTemplate(ctx context.Context, x1 catalog.NewTemplate) (_ source.Template, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.CreateTemplate(s, x1)
}

func (a *App) DeleteTemplate(ctx context.Context, x1 string) (_ source.Template, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.DeleteTemplate(s, x1)
}

func (a *App) Toolchain(ctx context.Context) (_ []catalog.Tool, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return catalog.Toolchain(s)
}

func (a *App) Install(ctx context.Context, x1 []string) (_ []catalog.Tool, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return catalog.Install(ctx, s, x1)
}

func (a *App) Uninstall(ctx context.Context, x1 []string) (_ []catalog.Tool, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return catalog.Uninstall(ctx, s, x1)
}

func (a *App) Upgrade(ctx context.Context, x1 bool) (_ admin.Upgrade, err error) {
	s := a.Caller
	return admin.UpgradeSelf(ctx, s, x1)
}

func (a *App) Verify(ctx context.Context, x1 coding.VerifyRequest) (_ coding.Verification, err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return coding.Verify(ctx, s, x1)
}

func (a *App) PreviewWatch(ctx context.Context, x1 coding.Watching) (_ coding.Preview, err error) {
	s, err := a.user(ctx, peek)
	if err != nil {
		return
	}
	return coding.PreviewWatch(ctx, s, x1)
}

func (a *App) WatchFiles(ctx context.Context, x1 coding.Watching) (err error) {
	s, err := a.user(ctx, open)
	if err != nil {
		return
	}
	return coding.WatchFiles(ctx, s, x1)
}

func (a *App) TaskHandler(x0 int, x1 coding.SandboxOptions, x2 *slog.Logger) (_ queue.Handler) {
	s, err := a.user(context.Background(), open)
	if err != nil {
		return
	}
	return coding.TaskHandler(s, x0, x1, x2)
}
