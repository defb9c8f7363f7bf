package endpoint

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"
)

// A frame of an AWS event stream is a prelude, headers, a payload and a checksum.
// The prelude holds the frame's length, the headers' length and a checksum of the two.
const (
	preludeBytes  = 12
	checksumBytes = 4
	// maxFrameHeaderBytes bounds the decoder's work, which grows with the square of their number.
	maxFrameHeaderBytes = 4 << 10
)

// awsFrames frames a reply from AWS. It goes by the bytes: from where no frame
// starts, the body is read as text, which is how whole replies and errors come.
type awsFrames struct{}

func (awsFrames) frame(resp *http.Response, body io.Reader, r *reading, progress func()) error {
	limited := &io.LimitedReader{R: body, N: maxReplyBytes}
	err := readFrames(resp, bufio.NewReader(limited), r, progress)
	if limited.N == 0 {
		r.limit = codeReplyLimit
	}
	if name, _, _ := strings.Cut(resp.Header.Get("X-Amzn-Errortype"), ":"); name != "" {
		noteException(name, r)
	}
	return err
}

func readFrames(resp *http.Response, body *bufio.Reader, r *reading, progress func()) error {
	var buffer bytes.Buffer // It grows with what arrives, whatever length a frame claims.
	for r.limit == "" {
		prelude, _ := body.Peek(preludeBytes) // The next read fails likewise.
		size, headerSize, ok := frameSizes(prelude)
		if !ok {
			return textFrames{}.frame(resp, body, r, progress)
		}
		buffer.Reset()
		_, err := io.CopyN(&buffer, body, min(size, int64(r.maxEventBytes)))
		readFrame(buffer.Bytes(), size, headerSize, r)
		switch {
		case err == nil && size > int64(r.maxEventBytes):
			r.limit = codeEventLimit
		case r.text.size > maxTextBytes:
			r.limit = codeTextLimit
		}
		progress()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

func frameSizes(prelude []byte) (size, headerSize int64, ok bool) {
	if len(prelude) < preludeBytes || crc32.ChecksumIEEE(prelude[:8]) != binary.BigEndian.Uint32(prelude[8:]) {
		return 0, 0, false
	}
	size, headerSize = int64(binary.BigEndian.Uint32(prelude)), int64(binary.BigEndian.Uint32(prelude[4:]))
	return size, headerSize, preludeBytes+headerSize+checksumBytes <= size
}

// readFrame reads what arrived of a frame. One that is cut off or damaged breaks the
// reply, but its text is kept all the same.
func readFrame(frame []byte, size, headerSize int64, r *reading) {
	arrived := func(from, to int64) string {
		return string(frame[min(from, int64(len(frame))):min(to, int64(len(frame)))])
	}
	r.streamed = true
	headers, ok := frameHeaders(frame, headerSize)
	if !ok {
		r.broken = true
		r.stray(arrived(preludeBytes, preludeBytes+headerSize), false)
	}
	value := map[string]string{}
	for _, h := range headers {
		value[h.Name] = h.Value.String()
		if raw, isBytes := h.Value.Get().([]byte); isBytes {
			value[h.Name] = string(raw)
		}
		r.text.label("keys", h.Name)
		r.text.label("event", value[h.Name])
	}
	name := ""
	if kind := value[":message-type"]; kind == "exception" || kind == "error" {
		name = "error"
		noteException(cmp.Or(value[":exception-type"], value[":error-code"]), r)
		r.fault.quote(&node{kind: stringKind, text: value[":error-message"]})
	}
	r.values(strings.TrimSpace(arrived(preludeBytes+headerSize, size-checksumBytes)), name)
}

// frameHeaders returns the headers of a frame that is whole and sound.
func frameHeaders(frame []byte, headerSize int64) (eventstream.Headers, bool) {
	if headerSize > maxFrameHeaderBytes {
		return nil, false
	}
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(frame), nil)
	// The decoder keeps only the last header of a name, and nothing may pass unseen.
	var kept bytes.Buffer
	if err != nil || eventstream.EncodeHeaders(&kept, message.Headers) != nil || int64(kept.Len()) != headerSize {
		return nil, false
	}
	return message.Headers, true
}

// exceptionStatus gives the HTTP status that goes with an exception, which a stream's lacks.
var exceptionStatus = map[string]int{
	"validationexception":         http.StatusBadRequest,
	"accessdeniedexception":       http.StatusForbidden,
	"modeltimeoutexception":       http.StatusRequestTimeout,
	"modelstreamerrorexception":   http.StatusFailedDependency,
	"throttlingexception":         http.StatusTooManyRequests,
	"internalserverexception":     http.StatusInternalServerError,
	"serviceunavailableexception": http.StatusServiceUnavailable,
}

// noteException takes the name of an error, which AWS gives beside its message.
func noteException(name string, r *reading) {
	r.fault.add(&node{kind: stringKind, text: name})
	r.fault.status = cmp.Or(r.fault.status, exceptionStatus[strings.ToLower(name)])
	if isIdentifier(name, maxCodeBytes) {
		r.fault.code = cmp.Or(r.fault.code, name)
	}
}
