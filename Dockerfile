# The lean install, without PyTorch, running the server. docs/deployment.md says how to use it.
FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements-runtime.txt ./
RUN pip install --requirement requirements-runtime.txt
RUN --mount=target=/source,rw pip install --no-deps .

# numpy's BLAS would start a thread for each of the host's cores, whatever the container's CPU quota.
ENV OPENBLAS_NUM_THREADS=1
RUN useradd --create-home lattice
USER lattice
WORKDIR /home/lattice

EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
# It refuses to start without HF_LATTICE_TOKEN or --allow-unauthenticated.
ENTRYPOINT ["hf-lattice", "serve", "--host", "0.0.0.0"]
