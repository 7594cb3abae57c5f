package archive

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// Epoch is the time on every archived file, so that equal sources give equal archives.
var Epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// zipVersion is 2.0, the version of the format that a reader needs.
const zipVersion = 20

// File is a file in memory. Its name is a path with slashes.
type File struct {
	Name string
	Mode fs.FileMode
	Data []byte
}

// Write puts the file under dir. It sets the mode whatever the umask: Lambda runs a binary as another user.
func (f File) Write(dir string) error {
	name := filepath.Join(dir, filepath.FromSlash(f.Name))
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(name, f.Data, f.Mode), os.Chmod(name, f.Mode))
}

// Zip compresses the files by a method of package zip, but for those that are archives themselves. It gives a stored
// entry's size ahead of its data, as the CloudFormation CLI does: a streaming reader cannot find its end otherwise.
func Zip(method uint16, files ...File) ([]byte, error) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	writer.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, file := range files {
		header := &zip.FileHeader{Name: file.Name, Method: method}
		header.SetMode(file.Mode)
		header.SetModTime(Epoch) //nolint:staticcheck // CreateRaw reads only the fields that this sets.
		create := writer.CreateHeader
		if method == zip.Store || path.Ext(file.Name) == ".zip" {
			size := uint64(len(file.Data))
			header.CRC32, header.CompressedSize64, header.UncompressedSize64 = crc32.ChecksumIEEE(file.Data), size, size
			header.Method, header.ReaderVersion, create = zip.Store, zipVersion, writer.CreateRaw
		}
		entry, err := create(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

// Unzip returns an archive's files, in its order.
func Unzip(archive []byte) ([]File, error) {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	files := make([]File, len(reader.File))
	for i, file := range reader.File {
		data, err := fs.ReadFile(reader, file.Name)
		if err != nil {
			return nil, err
		}
		files[i] = File{file.Name, file.Mode(), data}
	}
	return files, nil
}
