// Package userdata works out what an instance's user data tells the ECS agent, without running any of it. User data may
// hold secrets, so nothing of its text comes out but the settings of an Agent.
package userdata

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes bounds user data once it is decompressed. EC2 takes 16 KB.
const MaxBytes = 128 << 10

// Format says which kind of image understands the user data.
type Format int

// The formats. Linux is whatever cloud-init takes.
const (
	Empty Format = iota
	Linux
	Bottlerocket
	Windows
)

// Agent is what user data tells the ECS agent. With neither Cluster nor Unknown it names no cluster, and the agent
// joins the one called default. Any other setting that cannot be known is left out.
type Agent struct {
	Format Format
	// Cluster is a name, even where the user data has an ARN.
	Cluster string
	// Unknown says why the cluster cannot be known, in words that follow "the user data".
	Unknown string

	Attributes   map[string]string
	StopTimeout  time.Duration
	SpotDraining bool

	// MayInstall says that the user data installs the agent, or runs something that could.
	MayInstall bool
	// NoShebang says that it was read as a shell script although no #! line tells cloud-init to run it.
	NoShebang bool
}

// Metadata returns the Metadata of a stack's resource, as cfn-init would fetch it. It is nil for a resource that the
// stack lacks, and known is false where the stack cannot be read.
type Metadata func(stack, resource string) (metadata map[string]any, known bool)

// Read takes user data that is no longer in base64. With a nil metadata, what cfn-init does is unknown.
func Read(data []byte, metadata Metadata) Agent {
	text, problem := decode(data)
	switch {
	case problem != "":
		return Agent{Format: Linux, Unknown: problem.reason(), MayInstall: true}
	case strings.TrimSpace(text) == "":
		return Agent{}
	}
	if agent, is := readBottlerocket(text); is {
		return agent
	}
	if agent, is := readWindows(text); is {
		return agent
	}
	return readLinux(text, metadata)
}

// decode undoes gzip, and what an editor adds: a byte order mark, UTF-16 and CRLF.
func decode(data []byte) (string, unknown) {
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		zipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(zipped, MaxBytes+1))
		}
		if err != nil {
			return "", unparsed
		}
	}
	if len(data) > MaxBytes {
		return "", tooLarge
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", unparsed
	}
	if isMultipart(string(data)) { // Its parts may be binary, and are decoded one by one.
		return string(data), ""
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), ""
}
