package mpi

import "github.com/wrun-dev/wrun/sdk/internal/raw"

// A File is a file that the ranks of a communicator have opened together. Its
// collective methods fail on all ranks or on none.
type File int32

// A Mode says how a file is opened. It has exactly one of [ReadOnly], [WriteOnly]
// and [ReadWrite].
type Mode int32

// The modes.
const (
	ReadOnly  Mode = raw.ModeReadOnly
	WriteOnly Mode = raw.ModeWriteOnly
	ReadWrite Mode = raw.ModeReadWrite
	// Create makes the file if it is missing. It does not empty one that exists.
	Create Mode = raw.ModeCreate
	// Exclusive, with Create, refuses a file that exists.
	Exclusive Mode = raw.ModeExclusive
	// Append starts both pointers at the end.
	Append        Mode = raw.ModeAppend
	DeleteOnClose Mode = raw.ModeDeleteOnClose
	// Sequential allows only the shared pointer, and no seeking.
	Sequential Mode = raw.ModeSequential
	UniqueOpen Mode = raw.ModeUniqueOpen
)

// The classes of errors with files.
const (
	ErrAccess         Class = raw.ErrAccess
	ErrBadFile        Class = raw.ErrBadFile
	ErrFile           Class = raw.ErrFile
	ErrFileExists     Class = raw.ErrFileExists
	ErrFileInUse      Class = raw.ErrFileInUse
	ErrIO             Class = raw.ErrIO
	ErrMode           Class = raw.ErrAmode
	ErrNoSpace        Class = raw.ErrNoSpace
	ErrNoSuchFile     Class = raw.ErrNoSuchFile
	ErrNotSame        Class = raw.ErrNotSame
	ErrQuota          Class = raw.ErrQuota
	ErrReadOnly       Class = raw.ErrReadOnly
	ErrRepresentation Class = raw.ErrUnsupportedDatarep
)

// OpenFile opens a file in a granted folder. It is collective.
func OpenFile(c Comm, name string, mode Mode) (File, error) {
	return OpenFileWithInfo(c, name, mode, InfoNull)
}

// OpenFileWithInfo is [OpenFile] with hints, such as "cb_nodes".
func OpenFileWithInfo(c Comm, name string, mode Mode, info Info) (File, error) {
	return handle[File]("OpenFile", func(made *int32) int32 {
		return raw.FileOpen(int32(c), name, int32(mode), info.handle(), made)
	})
}

// DeleteFile removes a file.
func DeleteFile(name string) error { return check("DeleteFile", raw.FileDelete(name)) }

// Close is collective.
func (f File) Close() error { return check("File.Close", raw.FileClose(int32(f))) }

// Sync waits until what was written is on the device. It is collective.
func (f File) Sync() error { return check("File.Sync", raw.FileSync(int32(f))) }

// Size returns the length of the file in bytes.
func (f File) Size() (int64, error) { return f.get("File.Size", raw.FileSize, 0) }

// SetSize cuts or extends the file. It is collective.
func (f File) SetSize(size int64) error {
	return check("File.SetSize", raw.FileSetSize(int32(f), size))
}

// Preallocate reserves room for the first size bytes. It is collective.
func (f File) Preallocate(size int64) error {
	return check("File.Preallocate", raw.FilePreallocate(int32(f), size))
}

// Mode returns the mode in which the file was opened.
func (f File) Mode() (Mode, error) {
	mode, err := f.get("File.Mode", raw.FileMode, 0)
	return Mode(mode), err
}

// Group returns the ranks that opened the file.
func (f File) Group() (Group, error) {
	group, err := f.get("File.Group", raw.FileGroup, 0)
	return Group(group), err
}

// Info returns the hints in use. Its key "fcoll" names the file's planner.
func (f File) Info() (Info, error) {
	info, err := f.get("File.Info", raw.FileInfo, 0)
	return Info(info), err
}

// SetInfo adds hints. It is collective.
func (f File) SetInfo(info Info) error {
	return check("File.SetInfo", raw.FileSetInfo(int32(f), info.handle()))
}

// Atomic reports whether the file is in atomic mode.
func (f File) Atomic() (bool, error) {
	on, err := f.get("File.Atomic", raw.FileAtomic, 0)
	return on != 0, err
}

// SetAtomic has reads and writes that overlap take turns. It is collective.
func (f File) SetAtomic(on bool) error {
	return check("File.SetAtomic", raw.FileSetAtomic(int32(f), flag(on)))
}

func (f File) get(call string, what int32, argument int64) (value int64, err error) {
	err = check(call, raw.FileGet(int32(f), what, argument, &value))
	return value, err
}
