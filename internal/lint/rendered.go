package lint

import (
	"io/fs"
	"slices"
)

// Scratch returns a file of some format that stands among the same neighbours, and whose findings go nowhere.
func (f *File) Scratch(format, path, text string) *File {
	return &File{Path: path, Text: text, tree: f.tree, format: format}
}

// Findings returns what has been reported to the file, with its marks.
func (f *File) Findings() []Finding { return slices.Clone(f.findings) }

// Publish adds findings about any files to the run's report.
func (f *File) Publish(findings ...Finding) {
	f.tree.publishing.Lock()
	defer f.tree.publishing.Unlock()
	f.tree.published = append(f.tree.published, findings...)
}

// A Rendering is what a format's own program made of some files.
type Rendering struct {
	// Dir is the folder that it was given, and Values the file that it was to take values from, if any.
	Dir, Values string
	Text        string
}

// A RenderingCheck checks the renderings of one file system.
type RenderingCheck struct{ tree *tree }

// NewRenderingCheck returns a RenderingCheck, which reads each neighbour only once.
func NewRenderingCheck(files fs.FS) RenderingCheck { return RenderingCheck{&tree{FS: files}} }

// Check has a format check a rendering. The findings point at the files that it was made from.
func (c RenderingCheck) Check(format Format, r Rendering) (report Report) {
	f := &File{Path: r.Dir + "/.", tree: c.tree, format: format.Name}
	defer func() {
		if cause := recover(); cause != nil {
			f.failOn(cause)
		}
		report.Add(Report{Findings: f.findings})
	}()
	f.findings = format.CheckRendering(f, r)
	return report
}
