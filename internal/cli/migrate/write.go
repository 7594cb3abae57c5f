package migrate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"cfn-ecs-capacity/internal/cfn/convert"
)

// write makes every file or none, and never replaces one.
func write(dir string, steps []step) (err error) {
	var made []string
	defer func() {
		for _, path := range made {
			if err != nil {
				_ = os.Remove(path) // The first error is the one to report.
			}
		}
	}()
	for _, s := range steps {
		for _, o := range s.outputs {
			if path := within(dir, o); exists(path) {
				return fmt.Errorf("nothing was written, because %s exists: name another folder with --out", path)
			}
		}
	}
	for _, s := range steps {
		for _, o := range s.outputs {
			path := within(dir, o)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			made = append(made, path)
			_, err = file.WriteString(o.Text)
			if err = errors.Join(err, file.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

func within(dir string, o convert.Output) string {
	return filepath.Join(dir, filepath.FromSlash(o.Path))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
