package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"strconv"
	"time"

	"github.com/aws/smithy-go"
	smithytime "github.com/aws/smithy-go/time"
)

// xmlWriter serialises the members of a query response. The outermost structure has no element of its own.
type xmlWriter struct {
	// The query services have no unions, documents or big numbers, so those methods stay unimplemented.
	smithy.ShapeSerializer

	buf  bytes.Buffer
	open []element
}

type element struct {
	name  string
	isMap bool
}

// begin opens an element that the next end closes. An empty name writes nothing.
func (w *xmlWriter) begin(name string) {
	w.open = append(w.open, element{name: name})
	w.tag("<", name)
}

func (w *xmlWriter) end() {
	last := len(w.open) - 1
	w.tag("</", w.open[last].name)
	w.open = w.open[:last]
	// The end of a map's value is also the end of its entry.
	if last >= 2 && w.open[last-2].isMap {
		w.end()
	}
}

func (w *xmlWriter) tag(opening, name string) {
	if name != "" {
		w.buf.WriteString(opening)
		w.buf.WriteString(name)
		w.buf.WriteByte('>')
	}
}

func (w *xmlWriter) escaped(name, text string) {
	w.tag("<", name)
	_ = xml.EscapeText(&w.buf, []byte(text)) // A bytes.Buffer does not fail.
	w.tag("</", name)
}

func (w *xmlWriter) WriteString(s *smithy.Schema, v string) {
	w.begin(xmlName(s))
	w.escaped("", v)
	w.end()
}

func (w *xmlWriter) WriteBool(s *smithy.Schema, v bool) { w.WriteString(s, strconv.FormatBool(v)) }

func (w *xmlWriter) WriteInt32(s *smithy.Schema, v int32) { w.WriteInt64(s, int64(v)) }

func (w *xmlWriter) WriteInt64(s *smithy.Schema, v int64) { w.WriteString(s, strconv.FormatInt(v, 10)) }

func (w *xmlWriter) WriteFloat32(s *smithy.Schema, v float32) {
	w.WriteString(s, strconv.FormatFloat(float64(v), 'g', -1, 32))
}

func (w *xmlWriter) WriteFloat64(s *smithy.Schema, v float64) {
	w.WriteString(s, strconv.FormatFloat(v, 'g', -1, 64))
}

func (w *xmlWriter) WriteBlob(s *smithy.Schema, v []byte) {
	w.WriteString(s, base64.StdEncoding.EncodeToString(v))
}

func (w *xmlWriter) WriteTime(s *smithy.Schema, v time.Time) {
	w.WriteString(s, smithytime.FormatDateTime(v))
}

func (w *xmlWriter) WriteStruct(s *smithy.Schema) {
	if s == nil || s.MemberName() == "" {
		w.begin("")
		return
	}
	w.begin(xmlName(s))
}

func (w *xmlWriter) WriteList(s *smithy.Schema) { w.begin(xmlName(s)) }

func (w *xmlWriter) WriteMap(s *smithy.Schema) {
	w.begin(xmlName(s))
	w.open[len(w.open)-1].isMap = true
}

func (w *xmlWriter) WriteKey(s *smithy.Schema, key string) {
	w.begin("entry")
	w.escaped(xmlName(s), key)
}

func (w *xmlWriter) CloseStruct() { w.end() }
func (w *xmlWriter) CloseList()   { w.end() }
func (w *xmlWriter) CloseMap()    { w.end() }
