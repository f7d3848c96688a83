package rundir

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// ErrNoMessageLog is the error for reading the messages of a run that did not record them.
var ErrNoMessageLog = errors.New("the run did not record its messages; run it again with --record-messages")

// messageLogFile is the [MessagesFile] of a run in progress. Its methods, except Write, do nothing on a nil receiver.
type messageLogFile struct {
	writer *journal.MessageWriter
	file   *os.File     // Nil until the run has started, because the previous run may have a file of that name.
	buffer bytes.Buffer // The output until then.
}

// CreateMessageLog makes the run write [MessagesFile], to which [Recorder.RecordMessage] appends. The run must have
// an output directory, and no event yet.
func (r *Recorder) CreateMessageLog(header journal.MessageLogHeader) {
	r.messageLog = &messageLogFile{}
	r.messageLog.writer = journal.NewMessageWriter(r.messageLog, header)
	r.directory.messageLog = r.messageLog
}

func (f *messageLogFile) Write(content []byte) (int, error) {
	if f.file == nil {
		return f.buffer.Write(content)
	}
	return f.file.Write(content)
}

func (f *messageLogFile) createFile(directory string) (err error) {
	if f == nil {
		return nil
	}
	f.file, err = source.CreateNewFile(filepath.Join(directory, MessagesFile), 0o666)
	if err == nil {
		_, err = f.buffer.WriteTo(f.file)
	}
	return err
}

// RecordsMessages reports whether the run has a message log. If not, a runtime need not build any record.
func (r *Recorder) RecordsMessages() bool { return r.messageLog != nil }

// RecordMessage appends record to the message log, which must exist. It encodes the body before it returns. A runtime
// calls it once for each message that a role sends, including a dropped one, as far as possible in order of SendTime.
// The records of other processes travel in the encoding of [journal.AppendMessageRecord].
func (r *Recorder) RecordMessage(record *messages.MessageRecord) {
	r.messageLog.writer.AddRecord(record)
}

func (f *messageLogFile) flushRecords() error {
	if f == nil {
		return nil
	}
	return f.writer.Flush()
}

func (f *messageLogFile) closeFile() error {
	if f == nil {
		return nil
	}
	return errors.Join(f.writer.Close(), f.file.Close())
}

// ReadMessages reads the message log, as [journal.MessageReader.ReadRecords] does, and returns its header. The error
// wraps [ErrNoMessageLog] if there is none, and [journal.ErrTruncated] if it is valid but has no end marker.
func (d *Directory) ReadMessages(handleRecord func(*messages.MessageRecord)) (journal.MessageLogHeader, error) {
	position := source.Position{File: filepath.Join(d.Path, MessagesFile)}
	file, err := os.Open(position.File)
	if errors.Is(err, fs.ErrNotExist) {
		return journal.MessageLogHeader{}, source.WrapWithPosition(source.Position{File: d.Path}, ErrNoMessageLog)
	}
	if err != nil {
		return journal.MessageLogHeader{}, source.WrapWithPosition(position, errors.Unwrap(err))
	}
	reader, err := journal.NewMessageReader(source.NewCancelableReader(d.ctx, file))
	if err == nil {
		err = reader.ReadRecords(handleRecord)
	}
	return reader.MessageLogHeader, source.WrapWithPosition(position, errors.Join(err, file.Close()))
}
