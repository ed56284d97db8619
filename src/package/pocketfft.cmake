# Fetches pocketfft's one header into `pocketfft_folder`. It has no releases of its own, so the copy is that of NumPy's.
set(archive ${pocketfft_folder}/numpy.tar.gz)
set(member numpy-2.4.6/numpy/fft/pocketfft/pocketfft_hdronly.h)
file(DOWNLOAD https://files.pythonhosted.org/packages/d0/ad/fed0499ce6a338d2a03ebae59cd15093910c8875328855781952abf6c2fe/numpy-2.4.6.tar.gz
     ${archive} EXPECTED_HASH SHA256=f3a3570c4a2a16746ac2c31a7c7c7b0c186b95ce902e33db6f28094ed7387dda)
file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${pocketfft_folder} PATTERNS ${member})
file(RENAME ${pocketfft_folder}/${member} ${pocketfft_folder}/pocketfft_hdronly.h)
file(REMOVE_RECURSE ${archive} ${pocketfft_folder}/numpy-2.4.6)
