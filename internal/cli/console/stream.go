package console

import (
	"bufio"
	"bytes"
	"errors"
	"strings"

	"temper/internal/cli/layout"
	"temper/internal/task"
)

// ReportAll reports a list of any length, whose items are passed to each in turn. lines returns an item's text.
// Text and JSON for standard output are written as they come, so the list is never held whole.
func ReportAll[T any](c *Console, items func(each func(T) error) error, lines func(T) string) error {
	if c.Output.File != "" || c.Output.Format != "text" && c.Output.Format != "json" {
		return reportWhole(c, items, lines)
	}
	c.Progress.Close()
	out := bufio.NewWriter(c.Out)
	if c.Output.Format == "text" {
		err := items(func(item T) error {
			_, err := out.WriteString(task.Printable(lines(item)))
			return err
		})
		return errors.Join(err, out.Flush())
	}
	before, end := "[", "[]\n"
	err := items(func(item T) error {
		text, err := encode(item, "json")
		if err != nil {
			return err
		}
		_, err = out.WriteString(before + string(bytes.TrimSuffix(text, []byte("\n"))))
		before, end = ",", "]\n"
		return err
	})
	if err == nil {
		_, err = out.WriteString(end)
	}
	return errors.Join(err, out.Flush())
}

func reportWhole[T any](c *Console, items func(each func(T) error) error, lines func(T) string) error {
	all := []T{}
	var text strings.Builder
	err := items(func(item T) error {
		all = append(all, item)
		text.WriteString(lines(item))
		return nil
	})
	if err != nil {
		return err
	}
	return c.Report(all, layout.Raw(text.String()))
}
