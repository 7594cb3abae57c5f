package inventory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"cfn-ecs-capacity/internal/cfn/template"
)

// MaxBytes bounds a saved snapshot.
const MaxBytes = 256 << 20

// Open reads a snapshot from a file, in any encoding that a template may have.
func Open(path string) (*Inventory, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	inv, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return inv, nil
}

var errNoSnapshot = errors.New("this is not a snapshot: make one with ecscap snapshot")

// Parse reads a snapshot.
func Parse(data []byte) (*Inventory, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the snapshot is larger than %d MB: take one of fewer clusters", MaxBytes>>20)
	}
	data, err := template.ToUTF8(data)
	if err != nil {
		return nil, err
	}
	if err := checkFormat(data); err != nil {
		return nil, err
	}
	inv := &Inventory{}
	if err := json.Unmarshal(data, inv); err != nil {
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	if inv.Account == "" || inv.Region == "" {
		return nil, errors.New("the snapshot is damaged: it lacks its account or its Region")
	}
	return inv, nil
}

// checkFormat comes before the rest is decoded, which another version may have given other shapes.
func checkFormat(data []byte) error {
	var head struct {
		Format  json.Number
		TakenAt json.RawMessage
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&head)
	syntax, broken := errors.AsType[*json.SyntaxError](err)
	switch ours := bytes.Contains(data[:min(len(data), 200)], []byte(`"format"`)); {
	case errors.Is(err, io.EOF):
		return errors.New("the file is empty: the command that was to write it may have failed")
	case ours && errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the snapshot is cut short: take it or copy it again")
	case ours && broken:
		return fmt.Errorf("the snapshot is damaged in line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	case err != nil, head.Format == "", head.TakenAt == nil:
		return errNoSnapshot
	case head.Format.String() != fmt.Sprint(Format):
		return fmt.Errorf("the snapshot has format version %s, and this program reads version %d: use the ecscap that took it", head.Format, Format)
	}
	return nil
}

// Save writes the inventory as a snapshot.
func (inv *Inventory) Save(w io.Writer) error {
	saved := *inv
	saved.Format = Format
	var out bytes.Buffer
	if err := layOut(&out, encode(saved), 0); err != nil {
		return err
	}
	_, err := w.Write(append(out.Bytes(), '\n'))
	return err
}
