package catalog_test

import (
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/catalog"
	"temper/internal/devops/specialist"
	"temper/internal/library"
	"temper/internal/proc"
)

func TestMain(m *testing.M) { at.Main(m) }

func TestATemplateIsCreatedOnceAndDeletedOnlyWithAYes(t *testing.T) {
	w := at.New(t)
	wanted := catalog.NewTemplate{Name: "greet", InProject: true}
	created := at.Must(catalog.CreateTemplate(w.User(), wanted))
	at.Same(t, library.Project, at.Must(catalog.FindTemplate(w.User(), "greet")).Origin)
	if _, err := catalog.CreateTemplate(w.User(), wanted); err == nil {
		t.Error("it was overwritten")
	}
	if _, err := catalog.DeleteTemplate(w.User(), "greet"); err == nil {
		t.Error("it was deleted unasked")
	}
	w.Yes = true
	at.Same(t, created.File, at.Must(catalog.DeleteTemplate(w.User(), "greet")).File)
	_, err := catalog.FindTemplate(w.User(), "greet")
	at.Refused(t, err, `there is no template "greet"`)
}

func TestABrokenModuleCountsUntilTheProjectHasOneOfItsName(t *testing.T) {
	w := at.New(t)
	scaffold := at.Must(catalog.ScaffoldModule(t.Context(), w.Project(), "caddy", "", false))
	w.Write("../temper/modules/caddy.dops", "no module")
	w.Write("../temper/modules/nginx.dops", "no module")
	at.Same(t, scaffold.File, at.Must(catalog.FindModule(w.User(), "caddy")).File)
	_, err := catalog.FindModule(w.User(), "nginx")
	at.Refused(t, err, "nginx.dops")
}

func TestAProjectsSpecialistIsNotReadThroughALinkToElsewhere(t *testing.T) {
	w := at.New(t)
	sre := specialist.Specialist{
		Name: "sre", Domain: "reliability", Description: "Calm", Prompt: "Stay calm.", Keywords: []string{"pager"},
	}
	created := at.Must(catalog.CreateSpecialist(w.Project(), sre, false))
	at.Same(t, "sre", at.Must(catalog.Route(w.Project(), "the pager went off")).Name)
	at.Same(t, created.File, at.Must(catalog.FindSpecialist(w.Project(), "sre")).File)

	file := proc.Quote(created.File)
	w.Sh("mv " + file + " ~/elsewhere; ln -s ~/elsewhere " + file)
	_, err := catalog.FindSpecialist(w.Project(), "sre")
	at.Refused(t, err, "cannot read "+created.File)
}
